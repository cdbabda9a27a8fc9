import { expect, test } from 'vitest';
import { isFolderBlob } from './blob-listing.js';
import { parsePage } from './listing-page.js';

const DAY = 'Fri, 02 Jan 2026 03:04:05 GMT';
const XML = `<?xml version="1.0" encoding="utf-8"?>
<EnumerationResults ServiceEndpoint="https://acme.blob.core.windows.net/" ContainerName="lake">
  <Prefix>t/</Prefix>
  <Blobs>
    <Blob>
      <Name> t/&lt;a&gt; &amp;amp; &#233;&#x1F600;&#xD;&quot;&apos; </Name>
      <Properties>
        <Last-Modified>${DAY}</Last-Modified><Etag>0x1</Etag><Content-Length>0</Content-Length><Content-MD5 />
      </Properties>
      <Metadata><Deleted>true</Deleted><Snapshot>s</Snapshot><NextMarker/><Blob>b</Blob></Metadata>
    </Blob>
    <BlobPrefix><Name Encoded="true">t%2F%EF%BF%BF%2F</Name></BlobPrefix>
    <Blob>
      <Name>t/007%41</Name><VersionId>v</VersionId><Deleted>true</Deleted>
      <Properties><DeletedTime>${DAY}</DeletedTime><RemainingRetentionDays>0</RemainingRetentionDays></Properties>
    </Blob>
  </Blobs>
  <NextMarker>2!a&amp;b</NextMarker>
</EnumerationResults>`;

test('reads names exactly, and takes no metadata for a property', () => {
  expect(parsePage(XML)).toMatchObject({
    blobs: [
      {
        name: ` t/<a> &amp; é😀\r"' `,
        deleted: false,
        snapshot: '',
        metadata: { Deleted: 'true', Snapshot: 's', NextMarker: '', Blob: 'b' },
        properties: { etag: '0x1', contentLength: 0, lastModified: new Date(DAY) },
      },
      {
        name: 't/007%41',
        versionId: 'v',
        isCurrentVersion: false,
        deleted: true,
        properties: { lastModified: undefined, deletedOn: new Date(DAY), remainingRetentionDays: 0 },
      },
    ],
    prefixes: ['t/\uFFFF/'],
    nextMarker: '2!a&b',
  });
});

test("reads a hierarchical namespace's page, whose type alone can mark a folder", () => {
  const typed = (type: string) => `<Properties><ResourceType>${type}</ResourceType><Owner /></Properties>`;
  const page = parsePage(`\uFEFF<?xml version="1.0" encoding="utf-8"?><EnumerationResults><Blobs>
    <Blob><Name>a</Name>${typed('directory')}<Metadata Encrypted="true" /><OrMetadata /></Blob>
    <Blob><Name>b</Name>${typed('file')}<Metadata><Name>c</Name><ResourceType>directory</ResourceType></Metadata>
      <Tags><TagSet><Tag><Key>Name</Key><Value>d</Value></Tag></TagSet></Tags><OrMetadata><Name>e</Name></OrMetadata></Blob>
    <BlobPrefix><Name>f/</Name>${typed('directory')}</BlobPrefix>
  </Blobs><NextMarker /></EnumerationResults>`)!;
  expect(page.blobs.map(({ name, metadata }) => [name, isFolderBlob(metadata)])).toEqual([
    ['a', true],
    ['b', false],
  ]);
  expect(page).toMatchObject({ prefixes: ['f/'], hasResourceTypes: true, nextMarker: '' });
});

test('a listing that is cut anywhere, or that it could misread, is none', () => {
  const others = [
    ...Array.from(XML, (_, length) => XML.slice(0, length)),
    XML.replace('<NextMarker>2!a&amp;b</NextMarker>', ''),
    XML.replace('<Name>t/007%41</Name>', ''),
    XML.replace('t/007', '<![CDATA[t/007]]>'),
    XML.replace('</Blob>\n', ''),
    '<html><body>Sign in</body></html>',
  ];
  expect(others.filter(parsePage)).toEqual([]);
});
