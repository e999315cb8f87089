"""Tables and lists in; key files, contest archives, pages and text out."""
