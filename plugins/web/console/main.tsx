import { render } from "preact";
import "./ui/theme.css";
import "./ui/base.css";
import "./ui/controls.css";
import { Console } from "./shell/console.js";
import { followViewport } from "./shell/viewport.js";
import { stayConnected } from "./state/connection.js";

followViewport();
void stayConnected();
const root = document.getElementById("console");
if (root) render(<Console />, root);
