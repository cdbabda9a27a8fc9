// The Avro schemas of Iceberg's format version 2, without the optional fields that Weir never fills.

const required = (id: number, name: string, type: unknown): object => ({ name, type, 'field-id': id });
const optional = (id: number, name: string, type: unknown): object => ({
  ...required(id, name, ['null', type]),
  default: null,
});
const record = (name: string, fields: object[]): object => ({ type: 'record', name, fields });
const byColumn = (keyId: number, type: string): object => ({
  type: 'array',
  logicalType: 'map',
  items: record(`k${keyId}_v${keyId + 1}`, [
    required(keyId, 'key', 'int'),
    required(keyId + 1, 'value', type),
  ]),
});

export const manifestEntryOf = (partition: readonly { id: number; name: string; type: unknown }[]): object =>
  record('manifest_entry', [
    required(0, 'status', 'int'),
    optional(1, 'snapshot_id', 'long'),
    optional(3, 'sequence_number', 'long'),
    optional(4, 'file_sequence_number', 'long'),
    required(
      2,
      'data_file',
      record('r2', [
        required(134, 'content', 'int'),
        required(100, 'file_path', 'string'),
        required(101, 'file_format', 'string'),
        required(
          102,
          'partition',
          record(
            'r102',
            partition.map(({ id, name, type }) => optional(id, name, type)),
          ),
        ),
        required(103, 'record_count', 'long'),
        required(104, 'file_size_in_bytes', 'long'),
        optional(109, 'value_counts', byColumn(119, 'long')),
        optional(110, 'null_value_counts', byColumn(121, 'long')),
        optional(125, 'lower_bounds', byColumn(126, 'bytes')),
        optional(128, 'upper_bounds', byColumn(129, 'bytes')),
      ]),
    ),
  ]);

export const MANIFEST_FILE = record('manifest_file', [
  required(500, 'manifest_path', 'string'),
  required(501, 'manifest_length', 'long'),
  required(502, 'partition_spec_id', 'int'),
  required(517, 'content', 'int'),
  required(515, 'sequence_number', 'long'),
  required(516, 'min_sequence_number', 'long'),
  required(503, 'added_snapshot_id', 'long'),
  required(504, 'added_files_count', 'int'),
  required(505, 'existing_files_count', 'int'),
  required(506, 'deleted_files_count', 'int'),
  required(512, 'added_rows_count', 'long'),
  required(513, 'existing_rows_count', 'long'),
  required(514, 'deleted_rows_count', 'long'),
  optional(507, 'partitions', {
    type: 'array',
    'element-id': 508,
    items: record('r508', [
      required(509, 'contains_null', 'boolean'),
      optional(510, 'lower_bound', 'bytes'),
      optional(511, 'upper_bound', 'bytes'),
    ]),
  }),
]);
