"""A worker that converts documents and images."""

from collections.abc import Callable

from noesis_assets.domain.extract import Extract
from noesis_assets.reading.formats import Format
from noesis_assets.resources.converter.image import convert_image
from noesis_assets.resources.converter.job import Damaged, Job, Refused, Unavailable, requiring_text
from noesis_assets.resources.converter.office import convert_html, convert_office
from noesis_assets.resources.converter.pdf import convert_pdf
from noesis_assets.resources.converter.serving import serve
from noesis_assets.resources.converter.web_page import convert_web_page

_BY_FORMAT: dict[Format, Callable[[Job], object]] = {
    Format.PDF: convert_pdf,
    Format.IMAGE: convert_image,
    Format.HTML: convert_html,
    Format.WEB_PAGE: convert_web_page,
}


def convert(job: Job) -> object:
    try:
        reply = _BY_FORMAT.get(job.kind, convert_office)(job)
    except Unavailable as error:
        return error
    except (Refused, Damaged) as error:
        return Extract(problem=str(error), damaged=isinstance(error, Damaged))
    except MemoryError:
        return Extract(problem=f"too large: it needs over {job.limits.memory_mb} MB (limits.memory_mb)")
    except Exception:  # a parser fed with garbage can raise anything, and its message may quote the file
        return Extract(problem=f"corrupt: not a readable {job.kind.upper()} file", damaged=True)
    return requiring_text(reply) if isinstance(reply, Extract) else reply


if __name__ == "__main__":
    serve(convert)
