// SQL and policy files accept the same.
export const MAX_NAME_LENGTH = 255;
export const MAX_COMMENT_LENGTH = 65_536;
export const MAX_TAG_VALUE_LENGTH = 1000;
export const MAX_LAST_COUNT = 1000;
