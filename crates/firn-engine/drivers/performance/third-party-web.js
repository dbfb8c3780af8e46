// Wraps third-party-web, which is CommonJS, as the ES module that the trace engine imports.

const PACKAGE = "/pack/node_modules/third-party-web";

/** @type {{exports?: any}} */
const commonJs = {};
Object.assign(globalThis, { module: commonJs });
await import(`${PACKAGE}/lib/create-entity-finder-api.js`);
Reflect.deleteProperty(globalThis, "module");

const entities = await fetch(`${PACKAGE}/dist/entities-nostats.json`);
export default commonJs.exports.createAPIFromDataset(await entities.json());
