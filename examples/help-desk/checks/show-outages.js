// The page asks the status service only if it finds this flag.
Object.assign(window, { showOutages: true });
