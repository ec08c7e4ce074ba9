"""Headless Chromium, and ways to wait for the page in it."""
import json
import os
import shutil

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server",
         "--window-size=1400,900"]
PATIENCE_SECONDS = 30


class Browser:
    def __init__(self, base):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.base = base
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        self.run = self.driver.execute_script

    def wait(self, condition, what="a condition"):
        return WebDriverWait(self.driver, PATIENCE_SECONDS, 0.05, [StaleElementReferenceException]).until(
            lambda _: condition(), f"gave up on {what}")

    def settle(self):
        """The page hears of a new address in a task of its own, so this lets one frame pass first."""
        self.driver.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")
        self.wait(lambda: self.run("return !!document.querySelector('main:not([aria-busy]) > div')"),
                  "the view")

    def open(self, fragment):
        self.driver.get(f"{self.base}/#{fragment}")
        self.settle()

    def address(self):
        return self.run("return decodeURIComponent(location.hash)")

    def find(self, selector):
        return self.wait(lambda: self.driver.find_elements(By.CSS_SELECTOR, selector), selector)[0]

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)",
                        selector)

    def expect(self, selector, texts):
        try:
            self.wait(lambda: self.texts(selector) == texts)
        except Exception:
            raise AssertionError(f"{selector} is {self.texts(selector)[:20]}, not {texts[:20]}") from None

    def expect_part(self, selector, text):
        self.wait(lambda: text in " ".join(self.texts(selector)), f"'{text}' in {selector}")

    def follow(self, text):
        self.wait(lambda: self.driver.find_elements(By.LINK_TEXT, text), f"the link '{text}'")[0].click()
        self.settle()
        assert not self.texts("#unused"), f"the link '{text}' has a parameter that its view does not use"

    def press(self, *keys):
        self.driver.switch_to.active_element.send_keys(*keys)

    def errors(self):
        """Those in the console since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["level"] == "SEVERE"]

    def requests(self):
        """The addresses that the page has asked for since the last call."""
        events = [json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")]
        return [event["params"]["request"]["url"] for event in events
                if event["method"] == "Network.requestWillBeSent"
                and event["params"]["documentURL"].startswith("http")]
