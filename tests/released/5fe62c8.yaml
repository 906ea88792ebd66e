# What commit 5fe62c8 offered, as written by `python -m tests.released.record`. Never edit it.
# compare.py says what later commits may change.
entry_points:
  distribution: freemind
  extras: [dask, mlflow, postgres, dev]
  scripts:
    freemind: freemind_dagster.cli.main:main
  python -m: [freemind_dagster, freemind_dagster.classifier.rebuild]
commands:
  freemind:
    flags:
      <<: &settings
        --home: {takes: [one]}
        --timezone: {takes: [one]}
        --date-order: {takes: [one]}
        --operator-accounts: {takes: [one]}
        --incident-accounts: {takes: [one]}
        --context-chars: {takes: [one]}
        --warn-rate: {takes: [one]}
        --backend: {takes: [one]}
        --base-url: {takes: [one]}
        --model: {takes: [one]}
        --mode: {takes: [one]}
        --concurrency: {takes: [one]}
        --agent-models: {takes: [one]}
        --prompts: {takes: [one]}
        --context-tokens: {takes: [one]}
        --answer-tokens: {takes: [one]}
        --timeout: {takes: [one]}
        --patience: {takes: [one]}
        --mlflow-uri: {takes: [one]}
        --cascade: {takes: [one]}
        --dask-address: {takes: [one]}
        --examples: {takes: [one]}
        --gap-days: {takes: [one]}
        --incident-min-authors: {takes: [one]}
        --webhook-url: {takes: [one]}
        --brief-prose: {takes: [one]}
        --reviewer: {takes: [one]}
        --doubt-below: {takes: [one]}
        --suggestion-match: {takes: [one]}
        --suggestion-seconds: {takes: [one]}
        --suggestion-min-count: {takes: [one]}
        --suggestion-min-confidence: {takes: [one]}
        --debate-panel: {takes: [one]}
        --debate-rounds: {takes: [one]}
        --debate-budget: {takes: [one]}
        --debate-silence-seconds: {takes: [one]}
    required: [a subcommand]
  freemind run:
    arguments:
      1: {takes: [one, many]}
    flags:
      <<: *settings
      --relabel: {takes: [nothing]}
      --from: {takes: [one]}
      --to: {takes: [one]}
  freemind inspect:
    arguments:
      1: {takes: [one]}
    flags:
      <<: *settings
      --rows: {takes: [nothing]}
    required: [1]
  freemind sql:
    arguments:
      1: {takes: [one]}
    flags:
      <<: *settings
      --json: {takes: [nothing]}
    required: [1]
  freemind export:
    arguments:
      1: {takes: [one]}
    flags:
      <<: *settings
      --verbatim: {takes: [nothing]}
      --from: {takes: [one]}
      --to: {takes: [one]}
      --last-days: {takes: [one]}
      --author: {takes: [one]}
      --author-kind: {takes: [one, many]}
      --utile: {takes: [one]}
      --categorie: {takes: [one, many]}
      --type-probleme: {takes: [one, many]}
      --sentiment: {takes: [one, many]}
      --min-gravite: {takes: [one]}
      --max-gravite: {takes: [one]}
      --checker-status: {takes: [one, many]}
      --label-source: {takes: [one, many]}
      --search: {takes: [one]}
    required: [1]
  freemind ui:
    flags:
      <<: *settings
      --port: {takes: [one], range: '[1, 65535]', default: 3000}
      --host: {takes: [one], default: 127.0.0.1}
  freemind dashboard:
    flags:
      <<: *settings
      --port: {takes: [one], range: '[1, 65535]', default: 8501}
      --host: {takes: [one], default: 127.0.0.1}
  freemind doctor:
    flags:
      <<: *settings
  freemind plan:
    arguments:
      1: {takes: [one, many]}
    flags:
      <<: *settings
      --relabel: {takes: [nothing]}
      --from: {takes: [one]}
      --to: {takes: [one]}
      --json: {takes: [nothing]}
  freemind triage:
    arguments:
      1: {takes: [one]}
    flags:
      <<: *settings
      --customer: {takes: [one]}
      --unanswered: {takes: [nothing]}
      --json: {takes: [nothing]}
      --copy-flags: {takes: [nothing]}
  freemind incidents:
    flags:
      <<: *settings
      --from: {takes: [one]}
      --to: {takes: [one]}
      --json: {takes: [nothing]}
  freemind brief:
    arguments:
      1: {takes: [one]}
    flags:
      <<: *settings
      --week: {takes: [nothing]}
      --out: {takes: [one]}
    required: [1]
  freemind explain:
    arguments:
      1: {takes: [one]}
    flags:
      <<: *settings
      --formulas: {takes: [nothing]}
      --json: {takes: [nothing]}
    required: [1]
  freemind debate:
    arguments:
      1: {takes: [one]}
    flags:
      <<: *settings
      --strategy: {takes: [one], choices: [debate, vote]}
      --new: {takes: [nothing]}
      --decide: {takes: [one]}
      --stop: {takes: [nothing]}
      --replay: {takes: [nothing]}
      --disputed: {takes: [nothing]}
      --json: {takes: [nothing]}
  freemind evaluate:
    arguments:
      1: {takes: [one]}
    flags:
      <<: *settings
      --json: {takes: [nothing]}
      --html: {takes: [one]}
      --strategies: {takes: [nothing]}
      --limit: {takes: [one], range: '[1, inf]'}
    required: [1]
  freemind train:
    arguments:
      1: {takes: [one]}
    flags:
      <<: *settings
      --from-llm: {takes: [nothing]}
      --replace: {takes: [nothing]}
      --force: {takes: [nothing]}
      --json: {takes: [nothing]}
  freemind rebuild:
    flags:
      <<: *settings
  freemind forget:
    flags:
      <<: *settings
      --author: {takes: [one]}
      --yes: {takes: [nothing]}
      -y: {takes: [nothing]}
    required: [--author]
  freemind review:
    required: [a subcommand]
  freemind review list:
    flags:
      <<: *settings
      --limit: {takes: [one], range: '[1, inf]', default: 50}
      --order: {takes: [one], default: value}
      --from: {takes: [one]}
      --to: {takes: [one]}
      --json: {takes: [nothing]}
  freemind review set:
    arguments:
      1: {takes: [one, many]}
    flags:
      <<: *settings
      --utile: {takes: [one]}
      --categorie: {takes: [one]}
      --sentiment: {takes: [one]}
      --type-probleme: {takes: [one]}
      --score-gravite: {takes: [one]}
      --note: {takes: [one]}
      --overwrite: {takes: [nothing]}
    required: [1]
  freemind review accept:
    arguments:
      1: {takes: [one, many]}
    flags:
      <<: *settings
      --note: {takes: [one]}
      --overwrite: {takes: [nothing]}
    required: [1]
  freemind review reset:
    arguments:
      1: {takes: [one, many]}
    flags:
      <<: *settings
      --note: {takes: [one]}
      --overwrite: {takes: [nothing]}
    required: [1]
  freemind review skip:
    arguments:
      1: {takes: [one, many]}
    flags:
      <<: *settings
    required: [1]
  freemind review undo:
    flags:
      <<: *settings
  freemind review publish:
    flags:
      <<: *settings
  freemind rules:
    required: [a subcommand]
  freemind rules list:
    flags:
      <<: *settings
      --formulas: {takes: [nothing]}
  freemind rules verify:
    flags:
      <<: *settings
      --witnesses: {takes: [nothing]}
  freemind models:
    required: [a subcommand]
  freemind models list:
    flags:
      <<: *settings
      --json: {takes: [nothing]}
  freemind models use:
    arguments:
      1: {takes: [one]}
    flags:
      <<: *settings
    required: [1]
  freemind models rollback:
    flags:
      <<: *settings
  freemind sources:
    flags:
      <<: *settings
      --json: {takes: [nothing]}
  freemind sources withdraw:
    arguments:
      1: {takes: [one]}
    flags:
      <<: *settings
      --yes: {takes: [nothing]}
      -y: {takes: [nothing]}
    required: [1]
settings:
  home: {default: freemind-home, types: [string], set_by: [FREEMIND_HOME, keyword]}
  timezone: {default: Europe/Paris, types: [string], set_by: [FREEMIND_TIMEZONE, freemind.toml, keyword]}
  date_order: {default: auto, types: [string], choices: [auto, day-first, month-first], set_by: [FREEMIND_DATE_ORDER,
      freemind.toml, keyword]}
  operator_accounts: {default: [Freebox, free, GroupeIliad, FreeFoot, OQEEbyFree], types: [array], set_by: [FREEMIND_OPERATOR_ACCOUNTS,
      freemind.toml, keyword]}
  incident_accounts: {default: [Free_1337], types: [array], set_by: [FREEMIND_INCIDENT_ACCOUNTS, freemind.toml, keyword]}
  context_chars: {default: 800, types: [integer], range: '[1, 1000000]', set_by: [FREEMIND_CONTEXT_CHARS, freemind.toml,
      keyword]}
  warn_rate: {default: 0.2, types: [number], range: '[0, 1]', set_by: [FREEMIND_WARN_RATE, freemind.toml, keyword]}
  backend: {default: local, types: [string], choices: [local, ollama, openai], set_by: [FREEMIND_BACKEND, freemind.toml,
      keyword]}
  base_url: {default: null, types: [string, 'null'], set_by: [FREEMIND_BASE_URL, freemind.toml, keyword]}
  model: {default: null, types: [string, 'null'], set_by: [FREEMIND_MODEL, freemind.toml, keyword]}
  mode: {default: agents, types: [string], choices: [agents, fused], set_by: [FREEMIND_MODE, freemind.toml, keyword]}
  concurrency: {default: 4, types: [integer], range: '[1, 1024]', set_by: [FREEMIND_CONCURRENCY, freemind.toml, keyword]}
  api_key: {default: null, types: [string, 'null'], set_by: [FREEMIND_API_KEY, keyword]}
  agent_models: {default: null, types: [string, 'null'], set_by: [FREEMIND_AGENT_MODELS, freemind.toml, keyword]}
  prompts: {default: null, types: [string, 'null'], set_by: [FREEMIND_PROMPTS, freemind.toml, keyword]}
  context_tokens: {default: 4096, types: [integer], range: '[256, 10000000]', set_by: [FREEMIND_CONTEXT_TOKENS, freemind.toml,
      keyword]}
  answer_tokens: {default: 512, types: [integer], range: '[16, 1000000]', set_by: [FREEMIND_ANSWER_TOKENS, freemind.toml,
      keyword]}
  timeout: {default: 300, types: [number], range: '(0, 86400]', set_by: [FREEMIND_TIMEOUT, freemind.toml, keyword]}
  patience: {default: 30, types: [number], range: '[0, 86400]', set_by: [FREEMIND_PATIENCE, freemind.toml, keyword]}
  mlflow_uri: {default: null, types: [string, 'null'], set_by: [FREEMIND_MLFLOW_URI, freemind.toml, keyword]}
  cascade: {default: null, types: [number, 'null'], range: '(0, 1)', set_by: [FREEMIND_CASCADE, freemind.toml, keyword]}
  dask_address: {default: null, types: [string, 'null'], set_by: [FREEMIND_DASK_ADDRESS, freemind.toml, keyword]}
  examples: {default: 0, types: [integer], range: '[0, 20]', set_by: [FREEMIND_EXAMPLES, freemind.toml, keyword]}
  gap_days: {default: 7, types: [integer], range: '[1, inf]', set_by: [FREEMIND_GAP_DAYS, freemind.toml, keyword]}
  incident_min_authors: {default: 5, types: [integer], range: '[2, inf]', set_by: [FREEMIND_INCIDENT_MIN_AUTHORS, freemind.toml,
      keyword]}
  webhook_url: {default: null, types: [string, 'null'], set_by: [FREEMIND_WEBHOOK_URL, freemind.toml, keyword]}
  brief_prose: {default: false, types: [boolean], set_by: [FREEMIND_BRIEF_PROSE, freemind.toml, keyword]}
  dashboard_password: {default: null, types: [string, 'null'], set_by: [FREEMIND_DASHBOARD_PASSWORD, keyword]}
  reviewer: {default: null, types: [string, 'null'], set_by: [FREEMIND_REVIEWER, freemind.toml, keyword]}
  doubt_below: {default: 0.6, types: [number], range: '[0, 1]', set_by: [FREEMIND_DOUBT_BELOW, freemind.toml, keyword]}
  suggestion_match: {default: 0.8, types: [number], range: '(0, 1]', set_by: [FREEMIND_SUGGESTION_MATCH, freemind.toml,
      keyword]}
  suggestion_seconds: {default: 10, types: [number], range: '(0, inf]', set_by: [FREEMIND_SUGGESTION_SECONDS, freemind.toml,
      keyword]}
  suggestion_min_count: {default: 3, types: [integer], range: '[1, inf]', set_by: [FREEMIND_SUGGESTION_MIN_COUNT, freemind.toml,
      keyword]}
  suggestion_min_confidence: {default: 0.3, types: [number], range: '[0, 1]', set_by: [FREEMIND_SUGGESTION_MIN_CONFIDENCE,
      freemind.toml, keyword]}
  debate_panel: {default: null, types: [string, 'null'], set_by: [FREEMIND_DEBATE_PANEL, freemind.toml, keyword]}
  debate_rounds: {default: 5, types: [integer], range: '[1, 5]', set_by: [FREEMIND_DEBATE_ROUNDS, freemind.toml, keyword]}
  debate_budget: {default: 0, types: [integer], range: '[0, inf]', set_by: [FREEMIND_DEBATE_BUDGET, freemind.toml, keyword]}
  debate_silence_seconds: {default: 300, types: [number], range: '(0, inf]', set_by: [FREEMIND_DEBATE_SILENCE_SECONDS,
      freemind.toml, keyword]}
tables:
  checked_labels:
    columns:
      id: VARCHAR
      day: DATE
      utile: BOOLEAN
      categorie: VARCHAR
      sentiment: VARCHAR
      type_probleme: VARCHAR
      score_gravite: INTEGER
      checker_status: VARCHAR
      a2a_trace: JSON
      rules_fired: VARCHAR[]
  daily_briefs:
    columns:
      day: DATE
      status: VARCHAR
      theme: VARCHAR
      subject: VARCHAR
      confidence: VARCHAR
      dropped: BIGINT
      brief: JSON
      surroundings_hash: VARCHAR
  daily_stats:
    columns:
      day: DATE
      tweets: BIGINT
      authors: BIGINT
      replies: BIGINT
      retweets: BIGINT
      quotes: BIGINT
      reply_share: DOUBLE
      retweet_share: DOUBLE
      quote_share: DOUBLE
      engagement_q1: DOUBLE
      engagement_median: DOUBLE
      engagement_q3: DOUBLE
      top_authors: STRUCT(screen_name VARCHAR, tweets BIGINT)[]
  deduped_tweets:
    columns:
      id: VARCHAR
      created_at: TIMESTAMP WITH TIME ZONE
      full_text: VARCHAR
      media: VARCHAR
      screen_name: VARCHAR
      name: VARCHAR
      profile_image_url: VARCHAR
      user_id: VARCHAR
      in_reply_to: VARCHAR
      retweeted_status: VARCHAR
      quoted_status: VARCHAR
      media_tags: VARCHAR
      favorite_count: BIGINT
      retweet_count: BIGINT
      bookmark_count: BIGINT
      quote_count: BIGINT
      reply_count: BIGINT
      views_count: BIGINT
      favorited: BOOLEAN
      retweeted: BOOLEAN
      bookmarked: BOOLEAN
      url: VARCHAR
      metadata: VARCHAR
      extra: JSON
      day: DATE
      import_id: INTEGER
      position: BIGINT
  freemind_meta:
    columns:
      name: VARCHAR
      value: VARCHAR
  imports:
    columns:
      import_id: INTEGER
      file: VARCHAR
      sha256: VARCHAR
      imported_at: TIMESTAMP WITH TIME ZONE
      columns: VARCHAR[]
      tweets: BIGINT
      duplicates: BIGINT
      rejected: BIGINT
  incidents:
    columns:
      incident_id: VARCHAR
      day: DATE
      started_at: TIMESTAMP WITH TIME ZONE
      ended_at: TIMESTAMP WITH TIME ZONE
      kind: VARCHAR
      authors: BIGINT
      tweets: BIGINT
      peak_at: TIMESTAMP WITH TIME ZONE
      peak_authors: BIGINT
      expected_authors: DOUBLE
      panne_share: DOUBLE
      terms: VARCHAR[]
      places: VARCHAR[]
      parent_id: VARCHAR
      parent_share: DOUBLE
      parent_text: VARCHAR
      examples: STRUCT(id VARCHAR, full_text VARCHAR)[]
      notice_id: VARCHAR
      notice_text: VARCHAR
  labels_categorie:
    columns:
      id: VARCHAR
      day: DATE
      categorie: VARCHAR
      confidence: DOUBLE
      probabilities: JSON
      error: VARCHAR
      raw_answer: VARCHAR
      label_source: VARCHAR
      labeller: VARCHAR
      input_hash: VARCHAR
      llm_model: VARCHAR
      prompt_version: VARCHAR
      run_id: VARCHAR
  labels_gravite:
    columns:
      id: VARCHAR
      day: DATE
      score_gravite: INTEGER
      confidence: DOUBLE
      probabilities: JSON
      error: VARCHAR
      raw_answer: VARCHAR
      label_source: VARCHAR
      labeller: VARCHAR
      input_hash: VARCHAR
      llm_model: VARCHAR
      prompt_version: VARCHAR
      run_id: VARCHAR
  labels_sentiment:
    columns:
      id: VARCHAR
      day: DATE
      sentiment: VARCHAR
      confidence: DOUBLE
      probabilities: JSON
      error: VARCHAR
      raw_answer: VARCHAR
      label_source: VARCHAR
      labeller: VARCHAR
      input_hash: VARCHAR
      llm_model: VARCHAR
      prompt_version: VARCHAR
      run_id: VARCHAR
  labels_type_probleme:
    columns:
      id: VARCHAR
      day: DATE
      type_probleme: VARCHAR
      confidence: DOUBLE
      probabilities: JSON
      error: VARCHAR
      raw_answer: VARCHAR
      label_source: VARCHAR
      labeller: VARCHAR
      input_hash: VARCHAR
      llm_model: VARCHAR
      prompt_version: VARCHAR
      run_id: VARCHAR
  labels_utile:
    columns:
      id: VARCHAR
      day: DATE
      utile: BOOLEAN
      confidence: DOUBLE
      probabilities: JSON
      error: VARCHAR
      raw_answer: VARCHAR
      label_source: VARCHAR
      labeller: VARCHAR
      input_hash: VARCHAR
      llm_model: VARCHAR
      prompt_version: VARCHAR
      run_id: VARCHAR
  raw_tweets:
    columns:
      id: VARCHAR
      created_at: TIMESTAMP WITH TIME ZONE
      full_text: VARCHAR
      media: VARCHAR
      screen_name: VARCHAR
      name: VARCHAR
      profile_image_url: VARCHAR
      user_id: VARCHAR
      in_reply_to: VARCHAR
      retweeted_status: VARCHAR
      quoted_status: VARCHAR
      media_tags: VARCHAR
      favorite_count: BIGINT
      retweet_count: BIGINT
      bookmark_count: BIGINT
      quote_count: BIGINT
      reply_count: BIGINT
      views_count: BIGINT
      favorited: BOOLEAN
      retweeted: BOOLEAN
      bookmarked: BOOLEAN
      url: VARCHAR
      metadata: VARCHAR
      extra: JSON
      day: DATE
      import_id: INTEGER
      position: BIGINT
      is_duplicate: BOOLEAN
  rejected_rows:
    columns:
      import_id: INTEGER
      file: VARCHAR
      line: BIGINT
      reason: VARCHAR
      content: VARCHAR
  reviews:
    columns:
      review_id: BIGINT
      id: VARCHAR
      decided_at: TIMESTAMP WITH TIME ZONE
      reviewer: VARCHAR
      label_source: VARCHAR
      utile: BOOLEAN
      categorie: VARCHAR
      sentiment: VARCHAR
      type_probleme: VARCHAR
      score_gravite: INTEGER
      note: VARCHAR
  runs:
    columns:
      run_id: VARCHAR
      dagster_run_id: VARCHAR
      started_at: TIMESTAMP WITH TIME ZONE
      ended_at: TIMESTAMP WITH TIME ZONE
      status: VARCHAR
      backend: VARCHAR
      llm_model: VARCHAR
      prompt_version: VARCHAR
      days: BIGINT
      labelled: BIGINT
      labelled_by_rule: BIGINT
      coverage: DOUBLE
      requests: BIGINT
      cache_hits: BIGINT
      prompt_tokens: BIGINT
      completion_tokens: BIGINT
      latency_p50_ms: DOUBLE
      latency_p95_ms: DOUBLE
      latency_p99_ms: DOUBLE
      requests_saved: BIGINT
      audited_tweets: BIGINT
      audited_agreement: DOUBLE
  tweet_context:
    columns:
      id: VARCHAR
      day: DATE
      ctx_before: VARCHAR
      ctx_after: VARCHAR
      ctx_refs: VARCHAR
      parent_author: VARCHAR
      retweeted_author: VARCHAR
      ref_authors: VARCHAR[]
      ref_texts: VARCHAR[]
      context_hash: VARCHAR
  tweets_enriched:
    columns:
      id: VARCHAR
      created_at: TIMESTAMP WITH TIME ZONE
      full_text: VARCHAR
      media: VARCHAR
      screen_name: VARCHAR
      name: VARCHAR
      profile_image_url: VARCHAR
      user_id: VARCHAR
      in_reply_to: VARCHAR
      retweeted_status: VARCHAR
      quoted_status: VARCHAR
      media_tags: VARCHAR
      favorite_count: BIGINT
      retweet_count: BIGINT
      bookmark_count: BIGINT
      quote_count: BIGINT
      reply_count: BIGINT
      views_count: BIGINT
      favorited: BOOLEAN
      retweeted: BOOLEAN
      bookmarked: BOOLEAN
      url: VARCHAR
      metadata: VARCHAR
      extra: JSON
      day: DATE
      ctx_before: VARCHAR
      ctx_after: VARCHAR
      ctx_refs: VARCHAR
      utile: BOOLEAN
      categorie: VARCHAR
      sentiment: VARCHAR
      type_probleme: VARCHAR
      score_gravite: INTEGER
      checker_status: VARCHAR
      a2a_trace: JSON
      confidence: DOUBLE
      label_source: VARCHAR
      llm_model: VARCHAR
      prompt_version: VARCHAR
      run_id: VARCHAR
      author_kind: VARCHAR
      first_reply_at: TIMESTAMP WITH TIME ZONE
      reply_kind: VARCHAR
      flags: VARCHAR[]
      flag_words: JSON
exports:
  parquet:
    columns:
      id: VARCHAR
      created_at: TIMESTAMP WITH TIME ZONE
      full_text: VARCHAR
      media: VARCHAR
      screen_name: VARCHAR
      name: VARCHAR
      profile_image_url: VARCHAR
      user_id: VARCHAR
      in_reply_to: VARCHAR
      retweeted_status: VARCHAR
      quoted_status: VARCHAR
      media_tags: VARCHAR
      favorite_count: BIGINT
      retweet_count: BIGINT
      bookmark_count: BIGINT
      quote_count: BIGINT
      reply_count: BIGINT
      views_count: BIGINT
      favorited: BOOLEAN
      retweeted: BOOLEAN
      bookmarked: BOOLEAN
      url: VARCHAR
      day: DATE
      ctx_before: VARCHAR
      ctx_after: VARCHAR
      ctx_refs: VARCHAR
      utile: BOOLEAN
      categorie: VARCHAR
      sentiment: VARCHAR
      type_probleme: VARCHAR
      score_gravite: INTEGER
      checker_status: VARCHAR
      a2a_trace: VARCHAR
      confidence: DOUBLE
      label_source: VARCHAR
      llm_model: VARCHAR
      prompt_version: VARCHAR
      run_id: VARCHAR
      author_kind: VARCHAR
      first_reply_at: TIMESTAMP WITH TIME ZONE
      reply_kind: VARCHAR
      flags: VARCHAR[]
      flag_words: VARCHAR
  csv:
    in_order: [id, created_at, full_text, media, screen_name, name, profile_image_url, user_id, in_reply_to, retweeted_status,
      quoted_status, media_tags, favorite_count, retweet_count, bookmark_count, quote_count, reply_count, views_count,
      favorited, retweeted, bookmarked, url, day, ctx_before, ctx_after, ctx_refs, utile, categorie, sentiment, type_probleme,
      score_gravite, checker_status, a2a_trace, confidence, label_source, llm_model, prompt_version, run_id, author_kind,
      first_reply_at, reply_kind, flags, flag_words]
  jsonl: [id, created_at, full_text, media, screen_name, name, profile_image_url, user_id, in_reply_to, retweeted_status,
    quoted_status, media_tags, favorite_count, retweet_count, bookmark_count, quote_count, reply_count, views_count, favorited,
    retweeted, bookmarked, url, day, ctx_before, ctx_after, ctx_refs, utile, categorie, sentiment, type_probleme, score_gravite,
    checker_status, a2a_trace, confidence, label_source, llm_model, prompt_version, run_id, author_kind, first_reply_at,
    reply_kind, flags, flag_words]
json:
  triage: ['.[].rank', '.[].id', '.[].created_at', '.[].screen_name', '.[].full_text', '.[].url', '.[].utile', '.[].sentiment',
    '.[].type_probleme', '.[].score_gravite', '.[].flags', '.[].flag_words', '.[].first_reply_at', '.[].reply_kind', '.[].earlier_tweets',
    '.[].waited_minutes', '.[].reason']
  incidents: ['.[].incident_id', '.[].day', '.[].started_at', '.[].ended_at', '.[].kind', '.[].authors', '.[].tweets',
    '.[].peak_at', '.[].peak_authors', '.[].expected_authors', '.[].panne_share', '.[].terms', '.[].places', '.[].parent_id',
    '.[].parent_share', '.[].parent_text', '.[].examples', '.[].examples[].id', '.[].examples[].full_text', '.[].notice_id',
    '.[].notice_text']
  review list: ['.[].id', '.[].day', '.[].reason', '.[].created_at', '.[].screen_name', '.[].full_text', '.[].utile',
    '.[].categorie', '.[].sentiment', '.[].type_probleme', '.[].score_gravite', '.[].checker_status', '.[].confidence',
    '.[].label_source']
  explain: [.id, .checker_status, .label_source, .labels, .labels.utile, .labels.categorie, .labels.sentiment, .labels.type_probleme,
    .labels.score_gravite, .answers, .answers.utile, .answers.categorie, .answers.sentiment, .answers.type_probleme, .answers.score_gravite,
    .facts, .facts.incident_wording, .facts.incident_author, .facts.incident_retweet, .trace, .trace.inputs, .trace.rules_fired,
    .trace.corrections, .trace.proposals, .turns, '.turns[].labels', '.turns[].probability', '.turns[].changes', '.turns[].filled',
    '.turns[].broken', '.turns[].eliminated', .standing, .standing.utile, .standing.categorie, .standing.sentiment, .standing.type_probleme,
    .standing.score_gravite, .ruling, .ruling.clauses, .ruling.queries, .ruling.broken]
  plan: [.days, .labelled, .labelled_by_rule, .left_alone, .requests, .requests_at_least, .cache_hits, .prompt_tokens,
    .completion_tokens, .seconds, .requests_saved, .cascade_sample]
  evaluate: [.tweets, .models, .trained_on, .figures, .figures.utile_macro_f1, .figures.categorie_accuracy, .figures.categorie_macro_f1,
    .figures.type_probleme_accuracy, .figures.type_probleme_macro_f1, .figures.sentiment_kappa, .figures.score_gravite_mean_error,
    .intervals, .intervals.utile_macro_f1, .intervals.categorie_accuracy, .intervals.categorie_macro_f1, .intervals.type_probleme_accuracy,
    .intervals.type_probleme_macro_f1, .intervals.sentiment_kappa, .intervals.score_gravite_mean_error, .labels, .labels.utile,
    .labels.categorie, .labels.sentiment, .labels.type_probleme, .labels.score_gravite, .worst_errors, .warnings]
  train: [.sources, .sources.reviews, .sources.files, .sources.llm, .sources.unlabelled, .scored, .current, .current_figures,
    .current_figures.utile_macro_f1, .current_figures.categorie_accuracy, .current_figures.categorie_macro_f1, .current_figures.type_probleme_accuracy,
    .current_figures.type_probleme_macro_f1, .current_figures.sentiment_kappa, .current_figures.score_gravite_mean_error,
    .new, .new_figures, .new_figures.utile_macro_f1, .new_figures.categorie_accuracy, .new_figures.categorie_macro_f1,
    .new_figures.type_probleme_accuracy, .new_figures.type_probleme_macro_f1, .new_figures.sentiment_kappa, .new_figures.score_gravite_mean_error,
    .calibration, .calibration.utile, .calibration.categorie, .calibration.sentiment, .calibration.type_probleme, .calibration.score_gravite,
    .verdict, .in_use]
  models list: ['.[].name', '.[].in_use', '.[].trained_at', '.[].tweets', '.[].figures', '.[].figures.utile_macro_f1',
    '.[].figures.categorie_accuracy', '.[].figures.categorie_macro_f1', '.[].figures.type_probleme_accuracy', '.[].figures.type_probleme_macro_f1',
    '.[].figures.sentiment_kappa', '.[].figures.score_gravite_mean_error']
  sources: ['.[].import_id', '.[].file', '.[].imported_at', '.[].tweets', '.[].rejected', '.[].status', '.[].sha256']
  inspect --rows: [.id, .created_at, .full_text, .screen_name, .name, .user_id, .in_reply_to, .retweeted_status, .quoted_status,
    .url]
  brief: [.period, .period.first, .period.last, .theme, .subject, .key_points, .attention, .next_steps, '.next_steps[].action',
    '.next_steps[].team', '.next_steps[].deadline', .confidence, .confidence_reasons, .status, .decision, .missing_days,
    .previous_missing_days, .coverage_notes, .items, '.items[].kind', '.items[].key', '.items[].text', '.items[].values',
    '.items[].value', '.items[].previous', '.items[].looks_like', '.items[].started_at', '.items[].ended_at', '.items[].authors',
    '.items[].peak_authors', '.items[].panne_share', '.items[].terms', '.items[].places', '.items[].notice_id', '.items[].cut',
    '.items[].tweet_id', '.items[].created_at', '.items[].gravity', '.items[].flags', '.items[].reply_kind', .dropped,
    .struck]
  debate ID: [.id, .state, .phase, .round, .requests, .tweet_id, .verdict, .verdict.utile, .verdict.categorie, .verdict.sentiment,
    .verdict.type_probleme, .verdict.score_gravite, .risk, .risk.score, .risk.level, .entries, '.entries[].type', '.entries[].tweet_id',
    '.entries[].author', '.entries[].labels', '.entries[].facts', '.entries[].flags', '.entries[].sources', '.entries[].unread_files',
    '.entries[].tweets', '.entries[].strategy', '.entries[].most_rounds', '.entries[].origin', '.entries[].setup', '.entries[].last_review',
    '.entries[].at', '.entries[].seat', '.entries[].model', '.entries[].argument', '.entries[].citations', '.entries[].round',
    '.entries[].agreement', '.entries[].consensus', '.entries[].ratings', '.entries[].ending', '.entries[].ballots', '.entries[].weights',
    '.entries[].summary', '.entries[].ruling']
  debate --disputed: [.requests, .states, .left]
  debate: [.debates, '.debates[].debate', '.debates[].tweet', '.debates[].opened', '.debates[].strategy', '.debates[].state',
    '.debates[].rounds', '.debates[].requests', .figures, .figures.debates, .figures.requests, .figures.unanimous, .figures.rounds_to_consensus,
    .figures.hallucination_rate, .figures.decided, .figures.approval_rate, .figures.decision_seconds]
home:
  files: [flags.toml, freemind.duckdb, inbox, state, state/dagster, state/dagster/dagster.yaml, state/debates, state/journal.sqlite,
    state/models, state/models/MODEL.json, state/models/MODEL.npz, state/models/current, state/models/held-out, state/models/held-out/MODEL.json,
    state/sources, state/sources/SHA256, state/warehouse.duckdb]
  Home:
    dagster: state/dagster
    inbox: inbox
    journal: state/journal.sqlite
    kept: kept
    models: state/models
    published: freemind.duckdb
    scratch: state/scratch
    sources: state/sources
    state: state
    warehouse: state/warehouse.duckdb
  event_log: freemind_dagster.defs.event_log.PooledEventLog
  debates_read: [knowledge]
dagster:
  assets:
    checked_labels:
      group: agents
      partitions: days
      checks: [CONTEXT_INCIDENT, GRAVITY_RANGE, HAPPY_OUTAGE_QUESTION, INCIDENT_RETWEET, INVALID_OUTPUT, MISSING_CATEGORY,
        NOT_USEFUL, OUTRAGE_TOO_MILD, PROBLEM_WITHOUT_TYPE, TOO_MANY_WARNINGS, labels_in_domain, not_useful_form, one_row_per_tweet,
        score_in_range, status_matches_flags]
    daily_briefs:
      group: results
      partitions: days
      checks: []
    daily_stats:
      group: tweets
      partitions: days
      checks: []
    debates:
      group: debates
      partitions: null
      checks: []
    deduped_tweets:
      group: tweets
      partitions: days
      checks: [first_occurrence_wins, schema]
    incidents:
      group: results
      partitions: days
      checks: []
    labels_categorie:
      group: agents
      partitions: days
      checks: [schema]
    labels_gravite:
      group: agents
      partitions: days
      checks: [schema]
    labels_sentiment:
      group: agents
      partitions: days
      checks: [schema]
    labels_type_probleme:
      group: agents
      partitions: days
      checks: [schema]
    labels_utile:
      group: agents
      partitions: days
      checks: [schema]
    published:
      group: results
      partitions: null
      checks: []
    raw_tweets:
      group: tweets
      partitions: days
      checks: [schema]
    tweet_context:
      group: tweets
      partitions: days
      checks: [one_row_per_tweet]
    tweets_enriched:
      group: results
      partitions: days
      checks: [labels_as_checked, labels_in_domain, not_useful_form, one_row_per_tweet, schema, score_in_range, text_unchanged]
  jobs:
    debate_disputed:
      assets: [debates]
      ops: [debates]
      run_config:
        resources.run.config.relabel: {default: false}
        resources.run.config.only_changed: {default: false}
    freemind_pipeline:
      assets: [checked_labels, daily_briefs, daily_stats, deduped_tweets, incidents, labels_categorie, labels_gravite,
        labels_sentiment, labels_type_probleme, labels_utile, published, raw_tweets, tweet_context, tweets_enriched]
      ops: [checked_labels, checked_labels_checks, checker_rules, daily_briefs, daily_stats, deduped_tweets, deduped_tweets_checks,
        first_agents, incidents, labels_categorie_checks, labels_gravite, labels_gravite_checks, labels_sentiment_checks,
        labels_type_probleme_checks, labels_utile_checks, published, raw_tweets, raw_tweets_checks, tweet_context, tweet_context_checks,
        tweets_enriched, tweets_enriched_checks]
      run_config:
        resources.run.config.relabel: {default: false}
        resources.run.config.only_changed: {default: false}
    import_inbox:
      ops: [read_inbox]
    publish:
      assets: [published]
      ops: [published]
      run_config:
        resources.run.config.relabel: {default: false}
        resources.run.config.only_changed: {default: false}
  schedules:
    daily_schedule:
      job: freemind_pipeline
      cron: 0 6 * * *
      zone: Europe/Paris
    debates_schedule:
      job: debate_disputed
      cron: 0 7 * * *
      zone: Europe/Paris
  sensors: [inbox_sensor]
python:
  freemind_dagster.storage.home.Home:
    positional: [root, opener]
    keywords: [root, opener]
    required: [root]
    attributes: [dagster, inbox, journal, kept, models, opener, published, root, scratch, sources, state, warehouse]
    methods:
      create: {}
      exists: {}
      lock:
        positional: [say]
        keywords: [say, wait]
        required: [say]
        defaults:
          wait: true
      own_dagster: {}
      require: {}
      source_files:
        positional: [sha256]
        keywords: [sha256]
        required: [sha256]
  freemind_dagster.settings.load_settings:
    keywords: ['**']
  freemind_dagster.domain.labels.Labels:
    is_a: [BaseModel]
    keywords: [utile, categorie, sentiment, type_probleme, score_gravite]
    required: [utile, categorie, sentiment, type_probleme, score_gravite]
    attributes: [categorie, score_gravite, sentiment, type_probleme, utile]
    fields:
      utile: {types: [boolean]}
      categorie: {types: [string], choices: [probleme, question, retour_client]}
      sentiment: {types: [string], choices: [outrage_critique, tres_negatif, negatif, mecontent, legerement_negatif, neutre,
          mixte, legerement_positif, positif, tres_positif]}
      type_probleme: {types: [string], choices: [panne, facturation, abonnement, resiliation, information, autre]}
      score_gravite: {types: [integer], range: '[-10, 10]'}
  freemind_dagster.domain.answers.Question:
    positional: [id, full_text, ctx_before, ctx_after, ctx_refs, known, examples]
    keywords: [id, full_text, ctx_before, ctx_after, ctx_refs, known, examples]
    required: [id, full_text]
    defaults:
      examples: ''
    attributes: [ctx_after, ctx_before, ctx_refs, examples, full_text, id, known]
  freemind_dagster.definitions.defs:
    is_a: [Definitions]
  freemind_dagster.defs.days.DAYS:
    is_a: [DynamicPartitionsDefinition]
  freemind_dagster.defs.event_log.PooledEventLog:
    is_a: [SqliteEventLogStorage]
    positional: [base_dir, inst_data]
    keywords: [base_dir, inst_data]
    required: [base_dir]
  freemind_dagster.classifier.training.FOLDS:
    is_a: [int]
  freemind_dagster.classifier.training.MAX_UNLABELLED:
    is_a: [int]
  freemind_dagster.classifier.training.Training:
    positional: [model, tweet_ids, held_out, cross_validated]
    keywords: [model, tweet_ids, held_out, cross_validated]
    required: [model, tweet_ids, held_out, cross_validated]
    attributes: [cross_validated, held_out, model, tweet_ids]
  freemind_dagster.classifier.training.train:
    positional: [examples, unlabelled, invented]
    keywords: [examples, unlabelled, invented]
  freemind_dagster.classifier.store.SHIPPED:
    is_a: [str]
  freemind_dagster.classifier.store.SHIPPED_FILE:
    is_a: [Path]
  freemind_dagster.classifier.store.Version:
    is_a: [BaseModel]
    keywords: [name, created_at, previous, tweet_ids, figures]
    required: [name, created_at, previous, tweet_ids, figures]
    attributes: [created_at, figures, name, previous, tweet_ids]
    fields:
      name: {types: [string]}
      created_at: {types: [string]}
      previous: {types: [string]}
      tweet_ids: {types: [array]}
      figures: {types: [object]}
  freemind_dagster.classifier.store.SavedModel:
    positional: [name, path]
    keywords: [name, path]
    required: [name, path]
    attributes: [name, path]
    methods:
      content: {}
      load: {}
  freemind_dagster.classifier.store.write_atomically:
    positional: [path, content]
    keywords: [path, content]
    required: [path, content]
  freemind_dagster.classifier.store.ModelStore:
    positional: [folder]
    keywords: [folder]
    required: [folder]
    attributes: [folder]
    methods:
      current: {}
      get:
        positional: [name]
        keywords: [name]
        required: [name]
      roll_back: {}
      save:
        positional: [model, tweet_ids, figures]
        keywords: [model, tweet_ids, figures]
        required: [model, tweet_ids]
      trained_on:
        positional: [name]
        keywords: [name]
        required: [name]
      use:
        positional: [name]
        keywords: [name]
        required: [name]
      versions: {}
  freemind_dagster.classifier.examples.CORPUS_WEIGHTS:
    is_a: [dict]
  freemind_dagster.classifier.examples.Example:
    positional: [question, labels, author, weight]
    keywords: [question, labels, author, weight]
    required: [question, labels, author]
    defaults:
      weight: 1.0
    attributes: [author, labels, question, weight]
  freemind_dagster.classifier.examples.corpus: {}
  freemind_dagster.ingest.Export:
    positional: [path, options]
    keywords: [path, options, name, known_ids]
    required: [path, options]
    attributes: [report]
    methods:
      batches: {}
      rows: {}
    in___all__: true
  freemind_dagster.ingest.ReadOptions:
    is_a: [BaseModel]
    keywords: [timezone, date_order]
    defaults:
      timezone: Europe/Paris
      date_order: auto
    attributes: [date_order, timezone]
    fields:
      timezone: {types: [string]}
      date_order: {types: [string], choices: [auto, day-first, month-first]}
    in___all__: true
  freemind_dagster.ingest.ReadReport:
    is_a: [BaseModel]
    keywords: [container, encoding, delimiter, columns, date_format, rows, rejected, warnings]
    required: [container]
    defaults:
      rows: 0
      rejected: 0
    attributes: [columns, container, date_format, delimiter, encoding, rejected, rows, warnings]
    fields:
      container: {types: [string]}
      encoding: {types: [string, 'null']}
      delimiter: {types: [string, 'null']}
      columns: {types: [array]}
      date_format: {types: [string, 'null']}
      rows: {types: [integer]}
      rejected: {types: [integer]}
      warnings: {types: [array]}
    in___all__: true
  freemind_dagster.ingest.Row:
    is_a: [tuple]
    positional: [line, values, unterminated]
    keywords: [line, values, unterminated]
    required: [line, values]
    defaults:
      unterminated: false
    attributes: [line, unterminated, values]
    unpacks_to: 3
    in___all__: true
  freemind_dagster.ingest.Table:
    attributes: [columns, container, delimiter, encoding, name, notes]
    methods:
      blocks:
        keywords: [quiet]
        defaults:
          quiet: false
      rows:
        keywords: [quiet]
        defaults:
          quiet: false
      survey: {}
    in___all__: true
  freemind_dagster.ingest.open_table:
    positional: [path, required, optional]
    keywords: [path, required, optional, name]
    required: [path, required]
    in___all__: true
