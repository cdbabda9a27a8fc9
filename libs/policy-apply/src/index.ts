export { AccessPreview, type Preview, type ProposedChange } from './access-preview.js';
export { PolicyApplyModule } from './policy-apply.module.js';
export { PolicyFolders, type ApplyRequest, type FolderRequest } from './policy-folders.js';
export { PolicySources, type AppliedDeclaration, type PolicySource } from './policy-sources.js';
