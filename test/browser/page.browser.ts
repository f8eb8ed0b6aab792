import { describe, expect, test } from "vitest";
import { queryPage } from "../../src/reporters/query/html.js";
import { answer, assumer, holder, organization, report, reportFullOf } from "../helpers/query-reports.js";
import { holdersShown, open, shown } from "./open.js";

const focused = (page) => page.evaluate(() => document.activeElement.textContent);

/** Presses Tab until an element with this text has the focus. */
async function tabTo(page, text) {
  for (let presses = 0; presses < 30; presses++) {
    await page.keyboard.press("Tab");
    if ((await focused(page)).startsWith(text)) return;
  }
  throw new Error(`Thirty presses of Tab did not reach ${text}.`);
}

describe("text from a policy", () => {
  const elementsOf = (page) =>
    page.$$eval("*", (all) => all.map((each) => [each.tagName, ...each.getAttributeNames()].join(" ")));

  test.each([
    "</script><img src=x onerror=alert(1)>",
    `"'><svg onload=alert(1)> x=" autofocus onfocus="alert(1)`,
    "</title></text></style><script>alert(1)</script><!--",
    "&lt;b&gt; ]]> $& ${alert(1)} <a href=#x>",
    "__proto__ constructor <plaintext> and more",
  ])("stays text without the help of the security policy: %s", async (text) => {
    const plain = await open(queryPage(reportFullOf("x".repeat(text.length))));
    const page = await open(queryPage(reportFullOf(text)), { bypassCSP: true });
    expect(await elementsOf(page)).toEqual(await elementsOf(plain));
    expect(await holdersShown(page)).toEqual([text, text]);
    expect(await page.title()).toContain(text);
    await page.fill("#search", text);
    expect(await page.textContent("#count")).toBe("1 of 1 answer, 2 of 2 holders");
  });

  test("cannot reorder or hide what is around it", async () => {
    const page = await open(queryPage(reportFullOf("a\u202eb\u0000c\u001b")));
    expect((await holdersShown(page))[0]).toBe("a\\u202eb\\u0000c\\u001b");
    expect(await page.content()).not.toContain("\u202e");
  });
});

test("the security policy refuses a script that is not the page's own", async () => {
  const page = await open(queryPage(organization()));
  page.removeAllListeners("console");
  const refused = await page.evaluate(
    () =>
      new Promise((resolve) => {
        document.addEventListener("securitypolicyviolation", (event) => resolve(event.effectiveDirective));
        document.body.append(Object.assign(document.createElement("script"), { textContent: "alert(1)" }));
      }),
  );
  expect(refused).toBe("script-src-elem");
});

describe.each([5, 500])("with %i holders", (count) => {
  const html = queryPage(organization(count));

  test("the search finds holders, and counts them", async () => {
    const page = await open(html);
    expect(await page.textContent("#count")).toBe(`${count} holders`);
    for (const [typed, expected] of [
      ["IDLE", ["Idle"]],
      ["release-bot", ["Deployer"]],
      ["web/site", ["Web"]],
      ["some-rule", ["Web"]],
      ["sqs", ["Admin", "Builder", "Deployer"]],
      // `*` and `sqs:Send*` allow the action, and Builder's `NotAction` leaves it out.
      ["sqs:SendMessage", ["Admin", "Deployer"]],
      // Deployer's `kms:*` is in a `Deny`.
      ["kms:Decrypt", ["Admin", "Builder"]],
      ["s3:Get*", ["Admin", "Builder", "Web"]],
      ["s3:::builds", ["Builder"]],
      ["sqs:SendMessage arn:aws:sqs:us-east-1:111122223333:jobs-a", ["Admin", "Deployer"]],
      ["sqs release", ["Deployer"]],
      ["statement", []],
      ["([", []],
    ]) {
      await page.fill("#search", typed);
      expect(await holdersShown(page), typed).toEqual(expected);
      expect(await shown(page, ".grid tbody a"), typed).toEqual(expected);
      expect(await page.textContent("#count")).toBe(`${expected.length} of ${count} holders`);
    }
  });

  test("the keyboard alone searches, follows a link, and opens and closes an entry", async () => {
    const page = await open(html);
    await page.keyboard.press("Tab");
    await page.keyboard.type("release-bot");
    expect(await holdersShown(page)).toEqual(["Deployer"]);
    await tabTo(page, "Deployer");
    await page.keyboard.press("Enter");
    await expect.poll(() => focused(page)).toMatch(/^Deployer role/);
    expect(await shown(page, "#holder-1 .action")).toEqual(["sts:AssumeRolesqs:Send*", "kms:*"]);

    // The link leads to a holder that the search hides.
    await tabTo(page, "Admin");
    await page.keyboard.press("Enter");
    await expect.poll(() => focused(page)).toMatch(/^Admin role/);
    expect(await page.inputValue("#search")).toBe("");
    await page.keyboard.press("Space");
    expect(await shown(page, "#holder-0 .action")).toEqual([]);

    await page.keyboard.type("/web/site");
    expect(await holdersShown(page)).toEqual(["Web"]);
    await page.keyboard.press("Escape");
    expect(await holdersShown(page)).toHaveLength(count);
  });

  test("the keyboard can pass the grid, and open the drawing's table", async () => {
    const page = await open(html);
    await tabTo(page, "Skip to Who can assume whom");
    await page.keyboard.press("Enter");
    await tabTo(page, "The same as a table");
    await page.keyboard.press("Enter");
    expect(await shown(page, ".trust tbody tr")).toContain("Deployer dependsAdmin administrator");
  });

  test("the drawing's boxes hold their text, and do not overlap", async () => {
    const page = await open(html);
    const boxes = await page.$$eval("svg g", (all) =>
      all.map((box) => ({
        ...box.getBoundingClientRect().toJSON(),
        spill: box.getBBox().width - box.querySelector("rect").getBBox().width,
      })),
    );
    expect(boxes.length).toBeGreaterThan(2);
    expect(boxes.filter(({ spill }) => spill > 0)).toEqual([]);
    const meet = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    expect(boxes.filter((a) => boxes.some((b) => meet(a, b)))).toEqual([]);
  });

  test("without script, it has no search box, and prints every statement", async () => {
    const page = await open(html, { javaScriptEnabled: false });
    expect(await page.isVisible("#search")).toBe(false);
    expect(await holdersShown(page)).toHaveLength(count);
    await page.emulateMedia({ media: "print" });
    expect(await shown(page, ".statements code")).toHaveLength(await page.locator(".statements code").count());
  });

  test("a phone's screen does not scroll sideways", async () => {
    const page = await open(html, { viewport: { width: 375, height: 700 } });
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
  });
});

test.each([
  ["across", "Role"],
  ["downwards", "module.platform.module.access.aws_iam_role.step_"],
])("no arrow of a drawing that goes %s passes behind a box or off the edge", async (_, prefix) => {
  const trusted = [[4], [0], [0, 1], [0], [2, 3], [0, 4], [5, 1], [6], [0, 7]];
  const nameOf = (id) => `${prefix}${String(id).repeat(1 + (id % 3) * 4)}`;
  const holders = trusted.map((ids, id) =>
    holder(id, nameOf(id), { assumedBy: ids.map((other) => assumer("holder", nameOf(other), { id: other })) }),
  );
  const page = await open(queryPage(report(holders)));
  const crossings = await page.$eval("svg", (svg) => {
    const frame = svg.getBoundingClientRect();
    const boxes = [...svg.querySelectorAll("rect")].map((box) => box.getBoundingClientRect());
    const isHidden = (x, y) =>
      x < frame.left ||
      x > frame.right ||
      y < frame.top ||
      y > frame.bottom ||
      boxes.some((box) => x > box.left + 2 && x < box.right - 2 && y > box.top + 2 && y < box.bottom - 2);
    return [...svg.querySelectorAll("path")].map((path) =>
      Array.from({ length: path.getTotalLength() }, (_, along) => path.getPointAtLength(along)).some(({ x, y }) =>
        isHidden(frame.left + x - svg.viewBox.baseVal.x, frame.top + y - svg.viewBox.baseVal.y),
      ),
    );
  });
  expect(crossings).toEqual(trusted.flat().map(() => false));
});

test("the search looks into a shared policy, and marks the statement", async () => {
  const page = await open(queryPage(organization(30)));
  await page.fill("#search", "DescribeThing1999");
  expect(await holdersShown(page)).toEqual(["Team10Role", "Team20Role"]);
  expect(await page.locator(".holder .match").allTextContents()).toEqual([
    "1 statement, under Shared policies line\u00a010",
    "1 statement, under Shared policies line\u00a020",
  ]);
});

test("the search filters answers, including a principal's", async () => {
  const { holders } = organization();
  const partner = answer({ ...holders[2], holder: "arn:aws:iam::444455556666:root", type: "principal" });
  const answers = [answer(holders[1]), partner];
  const page = await open(queryPage(report(holders, { question: { actions: ["s3:GetObject"] }, answers })));
  await page.fill("#search", "444455556666");
  expect(await shown(page, ".answer > summary b")).toEqual([partner.holder]);
  await page.fill("#search", "release-bot");
  expect(await shown(page, ".answer > summary b")).toEqual(["Deployer"]);
  expect(await page.textContent("#count")).toBe("1 of 2 answers, 1 of 5 holders");
});

test("the grid's headings stay in view while it scrolls", async () => {
  const page = await open(queryPage(organization(500)), { viewport: { width: 720, height: 600 } });
  const offsets = await page.$eval(".scroll", (frame) => {
    frame.scrollTo(2000, 2000);
    const [outer, column, row] = [frame, frame.querySelector(".service"), frame.querySelector("tbody th")].map((each) =>
      each.getBoundingClientRect(),
    );
    return {
      hasScrolled: frame.scrollTop > 0 && frame.scrollLeft > 0,
      top: column.top - outer.top,
      left: row.left - outer.left,
    };
  });
  expect(offsets).toEqual({ hasScrolled: true, top: 1, left: 1 });
});

test.each(["light", "dark"])("text has WCAG's contrast of 4.5 in the %s scheme", async (colorScheme) => {
  const page = await open(queryPage(organization(30)), { colorScheme });
  await page.fill("#search", "yaml");
  const ratios = await page.$$eval("main :is(p, a, td, b, small, code, .tag)", (all) => {
    const luminance = (colour) => {
      const [r, g, b] = colour.match(/\d+/g).map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4);
      return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const behind = (element) => {
      const colour = getComputedStyle(element).backgroundColor;
      return colour.startsWith("rgba") ? behind(element.parentElement) : colour;
    };
    return all.map((element) => luminance(getComputedStyle(element).color) / luminance(behind(element)));
  });
  expect(Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)))).toBeGreaterThan(4.5);
});
