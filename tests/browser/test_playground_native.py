"""The playground on Blink's own Prompt API, which has only an echo behind it here."""

import base64

from playwright.sync_api import expect

from chatting import Chatting

ECHO = "On-device model is not available in Chromium"
SEND_IMAGE = """async ([way, png]) => {
    const data = new DataTransfer();
    const bytes = Uint8Array.from(atob(png), (c) => c.charCodeAt(0));
    data.items.add(new File([bytes], "dot.png", { type: "image/png" }));
    const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
    const event = new (way === "paste" ? ClipboardEvent : DragEvent)(way, options);
    document.getElementById("message").dispatchEvent(event);
}"""


def test_a_chosen_echo_answers_and_takes_images(open_app):
    chat = Chatting(open_app("?model=native", echo=True))
    status = chat.page.locator("#status")
    expect(status).to_contain_text("the browser can download its own")
    chat.send("Hello there")
    chat.button("Download and start").click()
    expect(chat.replies).to_contain_text("Hello there")
    assert chat.finished().startswith(ECHO)
    expect(status).to_contain_text("only echoes")
    expect(chat.page.locator(".meter")).to_contain_text("/ 1,000 tokens")

    png = chat.page.screenshot(clip={"x": 0, "y": 0, "width": 40, "height": 40})
    picker, attached = (
        chat.page.locator(".composer [type=file]"),
        chat.page.locator(".attachments img"),
    )
    expect(chat.button("Attach an image")).to_be_enabled()
    picker.set_input_files({"name": "notes.png", "mimeType": "image/png", "buffer": b"no image"})
    expect(chat.alert).to_contain_text("“notes.png” is not an image")
    picker.set_input_files({"name": "dot.png", "mimeType": "image/png", "buffer": png})
    for way in ("paste", "drop"):
        chat.page.evaluate(SEND_IMAGE, [way, base64.b64encode(png).decode()])
    expect(attached).to_have_count(3)
    chat.button("Remove the image").first.click()
    assert chat.say("Look").count("<image>") == 2
    expect(chat.log.locator("img")).to_have_count(2)


def test_an_echo_that_was_not_chosen_is_found_out_and_another_model_offered(open_app):
    chat = Chatting(open_app(scripted={"replies": [[ECHO, "Hello"]]}))
    chat.send("Hello")
    expect(chat.page.get_by_role("dialog")).to_contain_text("echo")
    expect(chat.replies).to_have_count(0)
    chat.button("Cancel").click()
    expect(chat.box).to_have_value("Hello")
    expect(chat.alert).to_have_count(0)


def test_a_native_download_that_hangs_can_be_left(open_app):
    hang = "LanguageModel.create = (o) => new Promise((_, no) => o.signal.onabort = no)"
    app = open_app("?model=native", scripted={"availability": "downloading"}, init=hang)
    chat = Chatting(app)
    chat.send("Hello")
    chat.button("Download and start").click()
    expect(chat.page.locator("#status")).to_contain_text("Downloading Built-in model: 0%")
    chat.button("Stop").click()
    expect(chat.page.locator("#status progress")).to_be_hidden()
    chat.box.press("Enter")
    expect(chat.page.get_by_role("radio", name="SmolLM2")).to_be_visible()
