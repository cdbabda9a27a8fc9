// For other libraries. No door may import these: they check no access, or leave the check to their user.
export { Admission } from './admission.js';
export { TableReaders } from './table-readers.js';
export { QueryAdmission } from './query-admission.js';
export { SystemTables } from './system-tables.js';
