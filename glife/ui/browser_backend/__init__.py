"""The back end that shows the editor in a web page: frames go out, and input comes in.

`editor.BrowserEditor` makes the frames, and each `viewer.Viewer` is one connection from a page.
`stream` paces the frames to the link, `tiles` encodes them, and `transfers` moves files. `launch`
serves an editor to its owner, and `guest` is the process that serves one guest of a shared board.
"""
