"""The case page as its user handles it, for the tests and the screenshots."""

import json

from tests.server.harness import ROOT

_IS_IDLE = """() => !document.getElementById("desk").hidden
    && !document.querySelector("#answer [inert], #answer [aria-busy=true]")"""
_DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


class CasePage:
    def __init__(self, tab, url):
        self.tab, self._url = tab, url

    def visit(self, policy):
        if self.tab.url.startswith(self._url):
            self.tab.evaluate("sessionStorage.clear()")
            self.tab.evaluate("name => history.replaceState(null, '', `#policy=${name}`)", policy)
            self.tab.reload()
        else:
            self.tab.goto(f"{self._url}/#policy={policy}")
        self.tab.wait_for_selector("#desk")

    def start(self, policy, file=None):
        """With a blank case, or the one in `rules/POLICY.FILE`."""
        self.visit(policy)
        if file:
            self.open(ROOT / f"rules/{policy}.{file}")
        return self.state

    def open(self, path):
        """Gives what the page says about it."""
        self.tab.set_input_files("#file", path)
        said = self.tab.inner_text(f"#toast span:has-text('{path.name}')")
        self.tab.click("#toast [aria-label=Dismiss]")
        return said

    def drop(self, name, text):
        self.tab.evaluate(_DROP, [name, text])

    @property
    def state(self):
        """Of the answer, once every part of it has arrived."""
        self.tab.wait_for_function(_IS_IDLE, polling=30)
        return self.tab.get_attribute("#banner", "data-state")

    def text(self, selector):
        assert self.state
        return " ".join(self.tab.inner_text(selector).split())

    def rows(self, selector):
        cells = "rows => rows.map(row => [...row.cells].map(cell => cell.innerText))"
        return self.tab.eval_on_selector_all(f"{selector} tr:not([hidden])", cells)

    def fill(self, name, text):
        self.tab.fill(f"[name='{name}']", text)

    def choose(self, name, value):
        self.tab.check(f"[name='{name}'][value='{value}']")

    def unfold(self, summary):
        (line := self.tab.locator(summary)).click()
        line.locator("xpath=following-sibling::div").wait_for()

    @property
    def facts(self):
        """As the page would send them."""
        kept = "sessionStorage.getItem(`case ${document.getElementById('policy').value}`)"
        return json.loads(self.tab.evaluate(kept))["facts"]

    def downloaded(self, button, folder):
        with self.tab.expect_download() as download:
            self.tab.click(button)
        download.value.save_as(path := folder / download.value.suggested_filename)
        return path

    def saved_as_test(self, name, folder):
        assert self.state
        self.tab.click("#test")
        self.tab.fill("#line", name)
        return self.downloaded("dialog .primary", folder)
