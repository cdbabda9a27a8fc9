export { SystemBrowser } from './system-browser.js';
export { SystemTablesModule } from './system-tables.module.js';
