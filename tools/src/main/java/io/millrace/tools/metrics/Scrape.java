package io.millrace.tools.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.engine.latency.LatencyTotals;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.ClassicHistogramBuckets;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot.HistogramDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;

/** The metrics of one scrape. Names are given without {@code millrace_} and {@code _total}. One thread owns it. */
final class Scrape {
    private static final String PREFIX = "millrace_";

    private final Labels common;
    private final List<MetricSnapshot> metrics = new ArrayList<>();

    Scrape(String pipeline) {
        common = Labels.of("pipeline", pipeline);
    }

    /** Things of one kind, each of which gets a series in every metric that is added. */
    final class Rows<T> {
        private final List<T> items;
        private final Function<T, Labels> labels;

        private Rows(List<T> items, Function<T, Labels> labels) {
            this.items = items;
            this.labels = labels;
        }

        Rows<T> gauge(String name, String help, ToDoubleFunction<T> value) {
            GaugeSnapshot.Builder metric =
                    GaugeSnapshot.builder().name(PREFIX + name).help(help);
            items.forEach(item -> metric.dataPoint(GaugeDataPointSnapshot.builder()
                    .labels(common.merge(labels.apply(item)))
                    .value(value.applyAsDouble(item))
                    .build()));
            return add(metric.build());
        }

        Rows<T> flag(String name, String help, Predicate<T> value) {
            return gauge(name, help, item -> value.test(item) ? 1 : 0);
        }

        Rows<T> counter(String name, String help, ToDoubleFunction<T> value) {
            CounterSnapshot.Builder metric =
                    CounterSnapshot.builder().name(PREFIX + name).help(help);
            items.forEach(item -> metric.dataPoint(CounterDataPointSnapshot.builder()
                    .labels(common.merge(labels.apply(item)))
                    .value(value.applyAsDouble(item))
                    .build()));
            return add(metric.build());
        }

        /** A series for each of the choices, of which the item's own is 1. */
        Rows<T> oneOf(String name, String help, String label, List<String> choices, Function<T, String> chosen) {
            rows(
                            items.stream()
                                    .flatMap(item -> choices.stream().map(choice -> Map.entry(item, choice)))
                                    .toList(),
                            pair -> labels.apply(pair.getKey()).add(label, pair.getValue()))
                    .flag(name, help, pair -> chosen.apply(pair.getKey()).equals(pair.getValue()));
            return this;
        }

        Rows<T> latency(String name, String help, Function<T, List<LatencyTotals>> stages) {
            HistogramSnapshot.Builder metric =
                    HistogramSnapshot.builder().name(PREFIX + name).help(help);
            for (T item : items) {
                for (LatencyTotals stage : stages.apply(item)) {
                    metric.dataPoint(HistogramDataPointSnapshot.builder()
                            .labels(common.merge(labels.apply(item))
                                    .add("stage", stage.stage().label()))
                            .classicHistogramBuckets(
                                    ClassicHistogramBuckets.of(LatencyTotals.BOUNDS_SECONDS, stage.counts()))
                            .sum(stage.sumSeconds())
                            .build());
                }
            }
            return add(metric.build());
        }

        private Rows<T> add(MetricSnapshot metric) {
            metrics.add(metric);
            return this;
        }
    }

    /** Those labels, and {@code owner} if there is one. */
    static Labels owned(Labels labels, String owner) {
        return owner.isEmpty() ? labels : labels.add("owner", owner);
    }

    <T> Rows<T> rows(List<T> items, Function<T, Labels> labels) {
        return new Rows<>(items, labels);
    }

    <T> Rows<T> row(T item) {
        return rows(List.of(item), only -> Labels.EMPTY);
    }

    String text() {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try {
            PrometheusTextFormatWriter.create().write(out, new MetricSnapshots(metrics));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return out.toString(UTF_8);
    }
}
