// The server writes found.js: the strings of each language that has a file here, by its code.

declare const found: Record<string, typeof import("./en.js").strings>;
export default found;
