package io.millrace.sinks.webhook;

import io.millrace.engine.api.Op;
import io.millrace.engine.output.Content;
import io.millrace.engine.output.JsonBody;
import io.millrace.engine.output.Output;
import io.millrace.engine.settings.Rate;
import io.millrace.engine.settings.Settings;
import io.millrace.engine.settings.TlsFiles;
import io.millrace.engine.settings.Type;
import io.millrace.engine.write.LaneSink;
import io.millrace.sinks.destination.Destination;
import io.millrace.sinks.destination.OutputReader;
import io.millrace.sinks.destination.SinkContext;
import io.millrace.sinks.destination.SinkDefinition;
import io.millrace.sinks.destination.SinkUse;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A sink of {@code type: webhook}. */
public final class WebhookDestination extends Destination {
    private static final String MASK = "***";
    private static final Type<URI> ADDRESS = new Type<>(WebhookDestination::address, uri -> MASK, Type.Form.SECRET);
    private static final Type<String> SECRET = new Type<>(String::strip, text -> MASK, Type.Form.SECRET);
    private static final Type<Duration> TIMEOUT = Type.duration(Duration.ofMillis(10), Duration.ofMinutes(5));
    private static final Set<String> OWN_HEADERS =
            Set.of("connection", "content-length", "expect", "host", "transfer-encoding", "upgrade");

    /** Each is a request, and the lane does nothing else during a batch. */
    private static final int BATCH_WRITES = 100;

    private final WebhookSettings settings;
    private final @Nullable JsonBody body;

    public WebhookDestination(SinkDefinition definition) {
        Settings sink = definition.settings();
        UnaryOperator<String> withDots = definition.withDots();
        URI typed = sink.required("uri", ADDRESS);
        URI uri = Objects.requireNonNullElse(typed, URI.create("https://unknown.invalid"));
        Service service = sink.get("service", Type.oneOf(Service.class), Service.of(uri));
        body = definition.body(service.escapes());
        if (service != Service.GENERIC
                && (body == null ? !sink.has("body") : !body.json().get(0).startsWith("{\""))) {
            sink.problem(
                    "body",
                    "This service takes only its own kind of object. Add a body as in docs/reference/sinks.md.");
        }
        String secret = sink.optional("secret", SECRET);
        if (secret != null && (secret.isEmpty() || (typed != null && !service.signs()))) {
            sink.problem("secret", "secret needs a value, and service: dingtalk or feishu. For a token, use headers.");
        }
        TlsFiles tls = TlsFiles.ofSink(sink, !"https".equalsIgnoreCase(uri.getScheme()), "https");
        Rate rate = sink.optional("maxRate", Rate.TYPE);
        settings = new WebhookSettings(
                uri,
                headers(sink),
                sink.get("timeout", TIMEOUT, Duration.ofSeconds(10)),
                service,
                secret,
                rate == null ? null : limit(rate),
                body != null && body.takesNote() ? note -> body.withNote(note, withDots) : null,
                tls.ca(),
                tls.cert(),
                tls.key());
    }

    private static URI address(String text) {
        URI uri;
        try {
            // A fragment is never sent.
            uri = new URI(text.strip().replaceFirst("#.*", ""));
        } catch (URISyntaxException quotesTheAddress) {
            uri = URI.create("");
        }
        Type.require(
                String.valueOf(uri.getScheme()).matches("(?i)https?")
                        && uri.getHost() != null
                        && uri.getPort() <= 65_535,
                "Write https://HOST/PATH or http://HOST/PATH, with no _ in the host, and percent-encode spaces and the like.");
        return uri;
    }

    private static Map<String, String> headers(Settings sink) {
        Map<String, String> headers = sink.mapping("headers", SECRET);
        headers.forEach((name, value) -> {
            // A missing space after the colon makes the value a part of the name, so that is not quoted either.
            if (!name.matches("[A-Za-z0-9!#$%&'*+.^_`|~-]+") || !value.matches("[\\t -~]+")) {
                sink.problem("headers", "A header is not valid. Write each as Name: value, in ASCII and on one line.");
            } else if (OWN_HEADERS.contains(name.toLowerCase(Locale.ROOT))) {
                sink.problem("headers", "The header " + name + " is the HTTP client's own. Remove it.");
            }
        });
        return headers;
    }

    private static WebhookSettings.Limit limit(Rate rate) {
        int messages = (int) Math.max(1, rate.count());
        return new WebhookSettings.Limit(
                messages, Duration.ofMillis((long) Math.ceil(rate.per().toMillis() * (messages / rate.count()))));
    }

    @Override
    public boolean pacesItself() {
        return true;
    }

    @Override
    public boolean takesEvents() {
        return true;
    }

    @Override
    public OptionalInt defaultMaxWrites() {
        return OptionalInt.of(BATCH_WRITES);
    }

    @Override
    public String readKey(Settings rule) {
        return Objects.requireNonNullElse(rule.optional("key", Type.TEMPLATE), "${db}.${table}");
    }

    @Override
    public Output readOutput(Settings rule, List<Op> ops) {
        return output(rule, rule.get("payload", OutputReader.CONTENT, Content.CHANGE));
    }

    /** The receiver is often another company's, so it gets no column that nobody has asked for. */
    @Override
    public Output readAlertOutput(Settings alert) {
        alert.optional("payload", OutputReader.CONTENT);
        return output(alert, body == null ? Content.BRIEF_ALERT : Content.ROW);
    }

    private Output output(Settings rule, Content payload) {
        OutputReader.refuseStoreSettings(
                rule, Set.of("payload"), "does not go with a webhook, which posts each match. Remove it.");
        if (body != null && rule.has("payload")) {
            rule.problem("payload", "payload does not go with the sink's body, which takes its place. Remove one.");
        }
        OutputReader.refuseIndex(rule);
        return Output.message(payload, OutputReader.selection(rule), body);
    }

    @Override
    public LaneSink create(SinkContext context) {
        // A reconciliation's further entries for one sink are named NAME #2 and so on.
        Set<String> senders = context.use().rules().stream()
                .map(rule -> rule.name().replaceFirst(" #\\d+$", ""))
                .collect(Collectors.toSet());
        return new WebhookSink(
                context.use().pipeline(), context.use().sink(), settings, senders, context.progressFile());
    }

    @Override
    public void check(SinkUse use, Consumer<String> errors, Consumer<String> warnings) {
        if (settings.service() != Service.GENERIC && settings.limit() == null) {
            warnings.accept("it has no maxRate, so the service will throttle a flood. Add one, such as maxRate: 20/m.");
        }
        if (!WebhookProbe.reach(settings)) {
            warnings.accept("it is behind a proxy, so whether it answers was not checked.");
        }
    }
}
