// Plugin directories want a package to have an entry. The hosts themselves read `dsh` and `pi` in package.json.
export { findFirn } from "./binary.js";
