export { QUERY, SEQUENCE, splitUnfinished, withoutSequences } from "../api/sequences.js";
