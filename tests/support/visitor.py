"""Somebody at the console whose browser runs no script."""

import httpx
import lxml.html

from tests.support.customer import NO_CERTIFICATES


class Visitor:
    def __init__(self, url, key=None, **headers):
        headers |= {"Accept": "text/html"}
        self.http = httpx.Client(base_url=url, headers=headers, timeout=60, verify=NO_CERTIFICATES)
        if key:
            self.signing_in = self.post("/sign-in/key", key=key)
            assert self.signing_in.status_code == 303, self.signing_in.text

    def page(self, path):
        return lxml.html.fromstring(self.http.get(path, follow_redirects=True).raise_for_status().text)

    def token(self, path):
        return self.page(path).xpath("//input[@name='token']/@value")[0]

    def post(self, path, headers=None, **fields):
        seen_on = (
            "/sign-in"
            if path.startswith(("/sign-in", "/confirm", "/stop-mail", "/invitation"))
            else "/operator/checks"
            if "/operator" in path
            else "/"
        )
        return self.http.post(path, data={"token": self.token(seen_on)} | fields, headers=headers)

    @property
    def signed_in(self):
        return self.http.get("/wallet").status_code == 200
