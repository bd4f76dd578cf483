"""Language models that run in the browser, driven by Python."""
