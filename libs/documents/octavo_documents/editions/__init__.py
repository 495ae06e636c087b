"""Books set anew, in a format other than their own. Each module here has `write(edition, out)`."""
