// Started by tests/cli/page/browser.rs, which builds the reports in the folder PAGES.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import { launch } from "./browser.js";

const browser = await launch();
after(() => browser.close());

const file = (...parts) => join(process.env.PAGES, ...parts);
const urlOf = (name, view = "") => `${pathToFileURL(file(name, "report.html"))}${view}`;

/** Fails if the page logs anything, throws, or asks for any file but itself. */
async function visit(url, check, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, offline: true, ...options });
  const noise = [];
  page.on("console", (message) => noise.push(message.text()));
  page.on("pageerror", (error) => noise.push(error.message));
  page.on("request", (request) => request.url().split("#")[0] === url.split("#")[0] || noise.push(request.url()));
  await page.goto(url);
  await check(page);
  assert.deepEqual(noise, []);
  await page.close();
}

const count = (page) => page.locator("#count").textContent();
const listed = (page) => page.locator(".opener").allTextContents();
const opened = (page) => page.locator(".opened:visible").innerText();

test("a figure leads to a run's record in two clicks", () => visit(urlOf("small"), async (page) => {
  await page.locator("#results tr", { hasText: /^heronmoth/ }).getByText("16.7%").click();
  assert.deepEqual(await listed(page), ["q3"]);
  await page.locator(".opener").click();
  assert.match(await opened(page), /runs\.jsonl:9\b[^]*no reply in time/);
  await page.goBack();
  await page.getByText("24 runs", { exact: true }).waitFor();
}));

test("a count in a chart or a table leads to that many runs", () => visit(urlOf("search"), async (page) => {
  for (const [chart, noun] of [["preferences", "pair"], ["distribution", "run"], ["outcomes", "run"]]) {
    for (const part of (await page.locator(`#chart-${chart} g g[data-view]`).all()).slice(0, 4)) {
      const expected = /: (\d+) of /.exec(await part.locator("title").textContent())[1];
      await part.click();
      assert.match(await count(page), new RegExp(`^${expected} ${noun}`));
    }
  }
  const losses = page.locator("#results a[href*='verdict=loss']").first();
  await losses.click();
  assert.match(await count(page), new RegExp(`^${await losses.textContent()} pairs`));
}));

test("the grid shows gaps, and is worked by keyboard", () => visit(urlOf("small"), async (page) => {
  assert.equal(await page.locator("#grid a").count(), 24);
  assert.equal(await page.locator("#grid a.holed").count(), 2);
  await page.locator("#grid a[tabindex='0']").focus();
  for (const key of ["ArrowDown", "ArrowRight", "Enter"]) await page.keyboard.press(key);
  assert.match(await opened(page), /answer 1 to 2/);
}));

test("filters, search and sorting are kept in a URL that can be shared", async () => {
  let shared;
  await visit(urlOf("small"), async (page) => {
    await page.selectOption("[name=outcome]", "gap");
    assert.deepEqual(await listed(page), ["q5", "q5"]);
    await page.getByText("Clear filters").click();
    await page.selectOption("[name=model]", "finch");
    await page.selectOption("[name=category]", "even");
    await page.fill("[name=q]", "ANSWER 1");
    await page.locator("#list").getByRole("button", { name: "Prompt" }).click();
    await page.locator("#list").getByRole("button", { name: "Prompt" }).click();
    await page.locator("#results").getByRole("button", { name: "Tool" }).click();
    await page.locator(".opener").first().click();
    shared = page.url();
  });
  await visit(shared, async (page) => {
    assert.deepEqual(await listed(page), ["q6", "q4", "q2"]);
    assert.match(await opened(page), /moth with finch[^]*answer 1 to 6/);
    assert.deepEqual(await page.locator("#results td:nth-child(2)").allTextContents(), ["moth", "moth", "none", "none"]);
  });
  await visit(urlOf("small", "#tool=gone&page=9&sort=x&table1=99"), async (page) => assert.equal(await count(page), "0 runs"));
});

test("times sort by their value, whatever their unit", () => visit(urlOf("docs"), async (page) => {
  await page.locator("#results").getByRole("button", { name: "Latency" }).click();
  const sorted = await page.locator("#results tbody a[href*=latency]").allTextContents();
  const medians = JSON.parse(readFileSync(file("docs", "summary.json"))).cells.map((cell) => cell.latency_ms.median);
  assert.deepEqual(sorted.map((text) => /^\d+ ms/.test(text)), medians.sort((a, b) => a - b).map((ms) => ms < 1000));
}));

test("answers stand side by side, largest disagreements first", async () => {
  await visit(urlOf("small", "#model=heron&tool=moth&against=none"), async (page) => {
    assert.deepEqual(await listed(page), ["q2", "q4", "q6", "q1", "q3", "q5"]);
    await page.locator(".opener").first().click();
    assert.deepEqual(await page.locator(".card pre").allTextContents(), ["answer 1 to 2", "answer 0 to 2"]);
  });
  await visit(urlOf("search", "#tool=mcp&against=direct&verdict=tie"), async (page) => {
    await page.locator(".opener").first().click();
    assert.match(await opened(page), /Evidence[^]*Judge[^]*Preferred[^]*It saw .* as A/);
  });
});

test("markup in an answer stays text, and only http links are live", () =>
  visit(urlOf("small", "#model=heron&tool=moth&prompt=q1"), async (page) => {
    assert.match(await opened(page), /<img src=x onerror=.*<\/script><b>bold<\/b> \[masked\][^]*javascript:/);
    assert.equal(await page.locator("img, b").count(), 0);
    assert.deepEqual(await page.locator(".card a").evaluateAll((links) => links.map((a) => a.href)), ["https://example.org/page"]);
    assert.notEqual(await page.title(), "ran");
    assert.match(await page.locator("meta[http-equiv=Content-Security-Policy]").getAttribute("content"), /^default-src 'none';/);
  }));

test("an empty plan and a single run make working pages", async () => {
  await visit(urlOf("empty"), async (page) => assert.equal(await count(page), "0 runs"));
  await visit(urlOf("single", "#tool=moth&prompt=q1"), async (page) => assert.match(await opened(page), /No output was recorded/));
});

test("tables and charts are there without JavaScript", () => visit(urlOf("docs"), async (page) => {
  assert.equal(await page.locator("#results tbody tr:visible", { hasText: / to / }).count() >= 8, true);
  assert.equal(await page.locator("svg:visible").count(), readdirSync(file("docs", "charts")).length);
  assert.equal(await page.locator("#filters").isVisible(), false);
}, { javaScriptEnabled: false }));

for (const [name, view, colorScheme, width] of [
  ["search", "#tool=mcp&against=direct&prompt=funding-1", "light", 1280],
  ["search", "#tool=mcp&prompt=funding-1", "dark", 375],
  ["small", "#tool=moth&prompt=q1", "light", 375],
  ["small", "", "dark", 1280],
]) {
  test(`${name} fits ${width} pixels with no serious axe-core violation in ${colorScheme}`, () => visit(urlOf(name, view), async (page) => {
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
    await page.evaluate(axe.source);
    const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
    const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
    assert.deepEqual(serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`), []);
  }, { colorScheme, viewport: { width, height: 800 } }));
}

/** Runs in the browser: the texts of a chart that cross its edge or each other. */
function collisions() {
  const chart = document.documentElement;
  if (document.querySelector("parsererror")) return ["not well-formed"];
  const boxes = [...chart.querySelectorAll("text")].map((text) => [text.textContent, text.getBBox()]).sort(([, a], [, b]) => a.y - b.y);
  const { width, height } = chart.viewBox.baseVal;
  return boxes.flatMap(([text, a], index) => {
    const found = a.x < 0 || a.y < 0 || a.x + a.width > width || a.y + a.height > height ? [`${text} is clipped`] : [];
    // A box is a whole line, which is taller than its letters.
    for (let next = index + 1; next < boxes.length && boxes[next][1].y < a.y + a.height - 4; next += 1) {
      const [other, b] = boxes[next];
      if (a.x < b.x + b.width && b.x < a.x + a.width) found.push(`${text} covers ${other}`);
    }
    return found;
  });
}

test("no text in a chart overlaps or is clipped", async () => {
  const page = await browser.newPage();
  for (const name of ["docs", "search", "small", "wide", "single"]) {
    for (const chart of readdirSync(file(name, "charts"))) {
      await page.goto(pathToFileURL(file(name, "charts", chart)).href);
      assert.deepEqual(await page.evaluate(collisions), [], `${name}/${chart}`);
    }
  }
});
