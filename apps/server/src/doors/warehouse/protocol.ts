export const WAREHOUSE_PATH = '/sql/1.0/warehouses/weir';
export const THRIFT_MEDIA_TYPE = 'application/x-thrift';
