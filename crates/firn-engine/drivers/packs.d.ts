// Lighthouse comes from a pack at run time, so its types are not installed here.
declare module "lighthouse";
