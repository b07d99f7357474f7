// Usage: node tests/browser/screenshot.js REPORT.html PICTURE.png [VIEW]
import { pathToFileURL } from "node:url";
import { launch } from "./browser.js";

const [report, path, view = ""] = process.argv.slice(2);
const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1168, height: 1148 } });
await page.goto(`${pathToFileURL(report)}#${view}`);
await page.evaluate(() => document.getElementById("completeness").scrollIntoView());
await page.screenshot({ path });
await browser.close();
