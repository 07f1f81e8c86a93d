"use strict";

// Behind a proxy, only the browser knows the study's public address.
for (const link of document.querySelectorAll("a.link")) link.textContent = link.href;
