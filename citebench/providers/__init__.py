"""One request in; one reply or one classified error out."""
