"""Components in plain HTML and JavaScript. They put users' text into the page as
text nodes only."""
