"""Times as hours, minutes and seconds."""


def clock(seconds: float, decimals: int = 0, *, point: str = ".", hour_digits: int = 2) -> str:
    """As in 01:02:03.4. The time is rounded to the millisecond, and then cut down to its `decimals`."""
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    fraction = f"{point}{milliseconds % 1000:03}"[: decimals + 1] if decimals else ""
    return f"{minutes // 60:0{hour_digits}}:{minutes % 60:02}:{milliseconds // 1000:02}{fraction}"
