"""The stated limits. Each is checked before the work that it guards."""

MEGABYTE = 2**20

IMAGE_PIXELS = 120_000_000  # a 108-megapixel phone photo fits
DECODING_BYTES = 1024 * MEGABYTE  # for all the images that a process is decoding at one time
ARRAY_VALUES = 4 * 2048 * 2048  # a canvas's RGBA values
BATCH_ITEMS = 10_000
REQUEST_BYTES = 64 * MEGABYTE
NUMBER_DIGITS = 40
CHOICES = 5000
PATTERN_CHARACTERS = 200
JSON_DEPTH = 8
SETTINGS_BYTES = MEGABYTE // 4  # a recipe, or any other body that holds no image

UPLOAD_BYTES = 1024 * MEGABYTE
UNPACKED_BYTES = 2048 * MEGABYTE
NAME_CHARACTERS = 255  # of an uploaded file's name, or a path in a zip; a longer one keeps its end
DATASET_SAMPLES = 300_000
DATASET_PIXELS = 1_000_000_000  # as stored, after large photos have been shrunk

PAGES = 10_000  # in one stack, or one run of `numerant extract`
ZIP_ENTRIES = 100_000  # files and folders in all the zips of those pages
STACKS_UNDER_WAY = 256  # waiting or being read
STACK_FILES = 2000  # in one request, where each is held open; a zip counts as one
PAGE_SECONDS = 300  # to read one page of a stack
PAGE_PIXELS = 20_000_000  # a larger photo is shrunk to this, and a PDF's page is rendered at no more
PAGE_CELLS = 10_000
PDF_SECONDS = 30  # to render one page
PDF_BYTES = 2048 * MEGABYTE  # of memory, for the process that renders
FORM_PAGES = 20
FORM_SHEETS = 60  # pages that a form's definition looks at; it leaves out any more
FORM_FIELDS = 2000
FORM_CHECKS = 500
CELL_CHARACTERS = 200  # of a correction, or of a choice of texts
CHECK_CHARACTERS = 1000
SPREADSHEET_PICTURES = 20_000

IMPORTED_BYTES = 100 * MEGABYTE  # an ONNX file
IMPORTED_MEMORY = 1024 * MEGABYTE  # for the process that runs it
IMPORTED_LOADING_SECONDS = 20  # of processor time, as are the next two
IMPORTED_CALL_SECONDS = 0.2
IMPORTED_IMAGE_SECONDS = 0.02  # more, for each image in the call
IMPORTED_SIDE = 256
IMPORTED_BATCH = 256  # if the file fixes it

QUEUED_JOBS = 32
PARAMETERS = 20_000_000  # summed over a recipe's networks
LBFGS_PARAMETERS = 4_000_000  # L-BFGS keeps about 25 float64 vectors of this length
EPOCHS = 100_000
MEMBERS = 35
SVM_FEATURES = 2048
SVM_SAMPLES = 60_000  # fitting time grows with their square, so more are thinned out to this many
SCENES = 4_000_000
SCENE_PIXELS = 20_000_000_000  # a byte each, held twice while they are gathered
ACTIVATIONS = 500_000_000  # values held for one gradient step
