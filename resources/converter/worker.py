"""A worker that converts documents and images."""

from noesis_assets.domain.extract import Extract
from noesis_assets.reading.formats import Format
from noesis_assets.resources.converter.image import convert_image
from noesis_assets.resources.converter.job import Damaged, Job, Refused, Unavailable
from noesis_assets.resources.converter.office import convert_html, convert_office
from noesis_assets.resources.converter.pdf import convert_pdf
from noesis_assets.resources.converter.serving import serve
from noesis_assets.resources.converter.web_page import convert_web_page

_BY_FORMAT = {
    Format.PDF: convert_pdf,
    Format.IMAGE: convert_image,
    Format.HTML: convert_html,
    Format.WEB_PAGE: convert_web_page,
}
_NO_TEXT = Extract(problem="no text: it is blank, or holds only pictures or scripts")


def convert(job: Job) -> Extract | Unavailable:
    try:
        extract = _BY_FORMAT.get(job.kind, convert_office)(job)
    except Unavailable as error:
        return error
    except (Refused, Damaged) as error:
        return Extract(problem=str(error), damaged=isinstance(error, Damaged))
    except MemoryError:
        return Extract(problem=f"too large: it needs over {job.limits.memory_mb} MB (limits.memory_mb)")
    except Exception:  # a parser fed with garbage can raise anything, and its message may quote the file
        return Extract(problem=f"corrupt: not a readable {job.kind.upper()} file", damaged=True)
    return extract if extract.problem or extract.text.strip() else _NO_TEXT


if __name__ == "__main__":
    serve(convert)
