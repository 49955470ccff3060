// Runs at the end of the page for examples/saxpy.ll, and puts its verdict in the title.
try {
  const all = selector => [...document.querySelectorAll(selector)];
  const click = element => element.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  const having = (selector, text) => all(selector).find(it => it.textContent.includes(text));
  const expect = (holds, what) => { if (!holds) throw new Error(what); };
  const choose = index => {
    all("select")[0].selectedIndex = index;
    all("select")[0].dispatchEvent(new Event("change"));
  };

  choose(1);
  expect(having("option", "<img src=x>") && having(".row", "s_setpc_b64"), "the second function");
  expect(all("img").length === 0, "a name became markup");
  choose(0);

  click(having("button", "regalloc"));
  click(having(".row", "%sum = call"));
  const marked = { selected: "fma.f32", schedule: "v_fma", regalloc: "v_fma", assembly: "v_fma" };
  for (const [stage, text] of Object.entries(marked)) {
    expect(having(`[data-stage=${stage}] .selected`, text), `no mark in ${stage}`);
    expect(!having(`[data-stage=${stage}] .selected`, "global_load"), `a wrong mark in ${stage}`);
  }
  click(having("button", "regalloc"));
  expect(all("[data-stage=regalloc]").length === 0, "a stage did not close");

  click(having(".node", "store t"));
  expect(having("[data-stage=input] .selected", "store float %sum"), "no mark in the input");
  expect(having(".chart .selected", "global_store") && having(".legend", "vgprs: peak"), "the chart");
  const boxes = all(".node rect").map(it => it.getBoundingClientRect());
  const overlap = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  expect(boxes.length > 10 && all(".edge").length > 10, "the DAG is not drawn");
  expect(!boxes.some(a => boxes.some(b => overlap(a, b))), "nodes overlap");
  expect(performance.getEntriesByType("resource").length === 0, "the page fetched something");

  click(having(".row", "%sum = call"));
  document.title = "passed";
} catch (error) {
  document.title = `failed: ${error.message}`;
}
