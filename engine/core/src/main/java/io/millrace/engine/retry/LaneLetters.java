package io.millrace.engine.retry;

import io.millrace.engine.route.LaneRouter;
import io.millrace.engine.route.Route;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;

/**
 * Where one lane's dead letters lie.
 *
 * @param routers gives the lane's router for those lane conditions
 */
public record LaneLetters(Path file, Function<List<Route>, LaneRouter> routers) {}
