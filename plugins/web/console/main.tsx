import { render } from "preact";
import "./ui/theme.css";
import "./ui/base.css";
import "./ui/controls.css";
import { Console } from "./shell/console.js";
import { reloadForMissingCode } from "./shell/missing-code.js";
import { followViewport } from "./shell/viewport.js";
import { stayConnected } from "./state/connection.js";

followViewport();
reloadForMissingCode();
void stayConnected();
const root = document.getElementById("console");
if (root) render(<Console />, root);
