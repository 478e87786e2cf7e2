"""The symbols of a new text model. A stored one has its own in its card."""

from string import ascii_letters, digits

# An accent is a symbol of its own that follows its letter, as in Unicode's NFD, so that all letters share its lessons.
ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u0309\u030a\u030b\u030c\u031b\u0323\u0326\u0327\u0328"
TEXT_ALPHABET = digits + ascii_letters + "ßæÆœŒøØłŁđĐı" + ACCENTS + " .,:;!'\"-_/()[]+=<>*%°#&@$€£?"
