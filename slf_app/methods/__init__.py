"""Ways to use raw text. A method takes a job and yields rounds; `training` consumes them."""
