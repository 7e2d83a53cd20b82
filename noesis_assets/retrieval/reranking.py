"""The optional second opinion on the best hits, from any reranker that litellm can call."""

from noesis_assets.domain.errors import ModelError
from noesis_assets.domain.spending import Spend, most_tokens
from noesis_assets.resources import provider
from noesis_assets.resources.store.table import Row
from noesis_assets.retrieval.hits import heading_of
from noesis_assets.retrieval.query import Query
from noesis_assets.stages.workspace import Workspace


def reranked(workspace: Workspace, query: Query, rows: list[Row]) -> list[Row]:
    """Exact matches stay first. Raises ModelError."""
    settings = workspace.settings.rerank
    model, (judged, rest) = str(settings.model), (rows[: settings.candidates], rows[settings.candidates :])
    texts = ["\n".join(filter(None, [heading_of(row), row["text"]])) for row in judged]
    facts, tokens = provider.facts_of(model), sum(most_tokens(query.text + text) for text in texts)
    usd = (facts.get("input_cost_per_query") or 0) + (facts.get("input_cost_per_token") or 0) * tokens
    most = Spend(0, tokens, usd)

    def request() -> tuple[dict[int, float], Spend]:
        rerank = provider.load_litellm().rerank
        reply = provider.call_provider(
            model, settings, rerank, query=query.text, documents=texts, top_n=len(texts)
        )
        return {result["index"]: float(result["relevance_score"]) for result in reply.results or ()}, most

    scores, _ = workspace.budget.pay(most, request)
    if scores.keys() != set(range(len(judged))):
        raise ModelError(f"{model} did not score every passage.")
    span = max(scores.values()) - min(scores.values()) + 1
    rescored = (row | {"score": scores[index] + span * row["exactness"]} for index, row in enumerate(judged))
    return [*sorted(rescored, key=lambda row: -row["score"]), *rest]
