import { strings as english } from "./en.js";

export const strings = { ...english, start: "Begin het gesprek", you: "Jij" };
