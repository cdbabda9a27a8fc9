import {
  CatalogsQuery,
  FunctionsQuery,
  SchemasQuery,
  TablesQuery,
  ViewsQuery,
  VolumesQuery,
  type ListedFragment,
} from '../api/generated';
import { usePaged, type Paged } from '../api/hooks';

export type Listing = (name: string, like?: string) => Paged<ListedFragment>;

export const useCatalogs = (): Paged<ListedFragment> => usePaged(CatalogsQuery, {}, (data) => data.catalogs);

export const useSchemas: Listing = (name, like) =>
  usePaged(SchemasQuery, { name, like }, (data) => data.catalog?.schemas);

export const useTables: Listing = (name, like) =>
  usePaged(TablesQuery, { name, like }, (data) => data.schema?.tables);

export const useViews: Listing = (name, like) =>
  usePaged(ViewsQuery, { name, like }, (data) => data.schema?.views);

export const useFunctions: Listing = (name, like) =>
  usePaged(FunctionsQuery, { name, like }, (data) => data.schema?.functions);

export const useVolumes: Listing = (name, like) =>
  usePaged(VolumesQuery, { name, like }, (data) => data.schema?.volumes);
