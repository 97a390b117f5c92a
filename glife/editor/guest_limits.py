"""The limits on the files that a guest in a browser can have the host's computer make or read."""

MAX_UNPACKED_BYTES = 64 * 2**20  # Of an uploaded zip, gzip file or picture.
MAX_DOWNLOADS = 4  # That are being written or sent at one time.
MAX_DOWNLOAD_BYTES = 64 * 2**20  # A larger pattern is refused, and a live recording stops here.
MAX_RECORDING_SECONDS = 30  # Of a live recording.
MAX_RECORDING_SIDE = 1920  # In pixels. A live recording of a larger view shows its middle.
MAX_LOOP_CELLS = 5000  # The most live cells in a pattern whose loop is recorded.
MAX_LOOP_FRAMES = 600
