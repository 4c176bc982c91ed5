"""The terms that every call expects. terms.py keeps them from taking the place of ordinary words."""

_PLAIN = """
    Claude Anthropic OpenAI ChatGPT Codex Copilot Gemini Ollama LLM MCP sayline
    git GitHub GitLab Bitbucket Jira gitignore README rebase repo monorepo changelog changeset submodule worktree
    Docker Dockerfile Kubernetes Terraform Ansible Grafana Prometheus systemd Jenkins Cloudflare Vercel AWS GCP EC2 S3
    Linux Ubuntu Debian macOS iOS Xcode Homebrew Makefile CMake Gradle LLVM GCC zsh tmux Neovim Emacs sudo chmod grep
    Redis Postgres SQLite MySQL MongoDB DynamoDB Elasticsearch Kafka SQL ORM
    mypy pyright pytest PyPI venv conda NumPy SciPy PyTorch TensorFlow Jupyter Matplotlib Django FastAPI SQLAlchemy
    asyncio CPython docstring dataclass kwargs pyproject.toml package.json
    JavaScript TypeScript Node.js Next.js npm npx pnpm webpack Vitest ESLint JSX TSX CSS HTML
    Kotlin Golang C++ C# .NET PHP WebAssembly rustc
    API CLI SDK IDE CPU GPU URL UUID HTTP HTTPS SSH SSL TLS TCP UDP DNS CORS JWT OAuth GraphQL gRPC WebRTC WebSocket
    JSON YAML TOML XML CSV UTF-8 .env localhost webhook middleware backend frontend codebase codec
    async enum bool tuple regex mutex linter refactor stacktrace traceback segfault stdin stdout stderr idempotent
"""
JARGON: tuple[str, ...] = (
    *_PLAIN.split(),
    "nginx = engine x",
    "kubectl = cube control = cube cuddle = cube C T L",
    "PostgreSQL = Postgres Q L",
    "VS Code",
)
