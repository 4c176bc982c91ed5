"""Sentences with a developer's terms in them, for `sayline bench words`.

The list is model-written. None of its terms is in the built-in vocabulary, and nothing was tuned on them.
"""

from collections.abc import Sequence
from itertools import cycle
from random import Random

_TERMS = """
    Alembic Gunicorn Uvicorn Starlette Pydantic Celery Jinja Twisted Sphinx Polars DuckDB ClickHouse Cassandra
    CockroachDB MariaDB InfluxDB Memcached RabbitMQ ZeroMQ Zookeeper Traefik HAProxy Istio Linkerd Pulumi Vagrant
    Podman Buildah Kustomize Skaffold Argo Tekton Drone Buildkite TeamCity Bazel Meson Conan Valgrind Wireshark Jaeger
    Zipkin Loki Thanos Datadog Splunk Kibana Logstash Fluentd PagerDuty Okta Keycloak Twilio SendGrid Algolia
    Meilisearch Typesense Supabase Firebase PlanetScale Netlify Heroku Hetzner Linode Tailscale WireGuard Prisma
    Drizzle Sequelize Mongoose Zod Zustand Jotai Redux Gatsby Astro Remix Nuxt Preact Storybook Cypress Puppeteer
    Selenium Mocha Rollup esbuild Turborepo Lerna Biome Deno Tauri Electron Flutter Xamarin Ktor Quarkus Micronaut
    Hibernate Lombok Mockito Laravel Symfony Sinatra Sidekiq RuboCop Capybara Phoenix Ecto Tokio Serde Axum Actix
    Clippy Cobra Viper Keras XGBoost LightGBM Optuna MLflow Kubeflow Airflow Dagster Prefect Databricks Snowflake
    BigQuery Redshift Parquet Avro Protobuf FlatBuffers LangChain LlamaIndex Pinecone Weaviate Milvus Qdrant Gradio
    Streamlit Plotly Seaborn SymPy Cython Numba pipenv virtualenv setuptools isort pylint httpx aiohttp boto3 psycopg
    ripgrep fzf rsync strace ffmpeg useEffect useCallback getUserById parseConfig RateLimiter SessionStore
    OrderService retry_count max_tokens user_id created_at DATABASE_URL NODE_ENV docker-compose.yml tsconfig.json
    settings.py index.ts main.rs Cargo.toml auth-service billing-worker feature-flags Priyanka Siobhan Mateusz
    Oluwaseun Yusuf Anneke Takeshi Joaquin Zephyrus Brightwave Quillon Nimbex Talvora Kestrelio Vantiq Orbitron
    Lumenary Fenwick Halyard
"""
TERMS = _TERMS.split()

FRAMES = (
    "Can you check whether {} still works with {} on this branch?",
    "I think the problem is in {} and not in {}.",
    "Please look at {} first and then at {}.",
    "We talked about {} yesterday, but we forgot {} completely.",
    "Why does the report mention {} right after {}?",
    "Write a short note on {} and another one on {} for me.",
    "{} came up in the review, and so did {}.",
    "Leave {} alone until you are done with {}, please.",
)


def sentences(terms: Sequence[str]) -> list[tuple[str, Sequence[str]]]:
    """Each with its two terms."""
    mixed = Random(0).sample(terms, len(terms))
    pairs = zip(mixed[::2], mixed[1::2], strict=False)
    return [(frame.format(*pair), pair) for pair, frame in zip(pairs, cycle(FRAMES), strict=False)]
