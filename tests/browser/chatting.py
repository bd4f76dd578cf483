"""The playground, as the page contract describes it."""

from playwright.sync_api import expect


class Chatting:
    def __init__(self, app):
        self.app, self.page = app, app.page
        self.box = self.page.get_by_role("textbox", name="Message")
        self.system = self.page.get_by_role("textbox", name="System prompt")
        self.log = self.page.get_by_role("log")
        self.replies = self.log.locator("article[data-role=assistant]")
        self.alert = self.page.get_by_role("alert")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def send(self, text):
        self.box.fill(text)
        self.box.press("Enter")

    def say(self, text):
        """Send a message, and give the whole reply."""
        self.send(text)
        expect(self.box).to_have_value("", timeout=120_000)
        return self.finished()

    def finished(self):
        expect(self.log.locator("[aria-busy]")).to_have_count(0, timeout=120_000)
        expect(self.button("Send")).to_be_visible()
        return self.replies.last.locator("[data-text]").inner_text()

    def texts(self):
        return self.log.locator("[data-text]").all_inner_texts()

    def new(self):
        self.page.keyboard.press("Control+Shift+O")
        expect(self.replies).to_have_count(0)

    def edit(self, article, text):
        article.get_by_role("button", name="Edit").click()
        self.page.get_by_role("textbox", name="New text").fill(text)
        self.page.get_by_role("dialog").get_by_role("button", name="Save").click()
        expect(self.log).to_contain_text(text)
