export { encodeKey } from "../api/keys.js";
