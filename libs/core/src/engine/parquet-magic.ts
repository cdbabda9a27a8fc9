/** A Parquet file begins and ends with it. */
export const PARQUET_MAGIC = 'PAR1';
