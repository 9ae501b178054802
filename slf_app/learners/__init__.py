"""What fits a tagger to labelled sentences, and the taggers themselves."""
