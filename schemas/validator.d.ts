/** What `scripts/compile-schemas.ts` makes of each schema in this folder. */
declare const validate: import("../src/support/schema.js").Validator;
export default validate;
