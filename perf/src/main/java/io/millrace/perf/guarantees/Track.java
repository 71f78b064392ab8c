package io.millrace.perf.guarantees;

import io.millrace.perf.guarantees.rig.Topology;
import io.millrace.tools.servers.DatabaseServer.Flavor;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** One database and one Redis topology, which meet their share of a run's faults beside the other tracks. */
record Track(Flavor flavor, Topology topology) {
    /** The three topologies, with the databases dealt to them by the seed. */
    static List<Track> eachTopology(long seed) {
        Flavor one = seed % 2 == 0 ? Flavor.MARIADB : Flavor.MYSQL_8_4;
        Flavor other = seed % 2 == 0 ? Flavor.MYSQL_8_4 : Flavor.MARIADB;
        return List.of(
                new Track(one, Topology.STANDALONE),
                new Track(other, Topology.SENTINEL),
                new Track(one, Topology.CLUSTER));
    }

    /** The same, and a standalone Redis with the other database. */
    static List<Track> wide(long seed) {
        return Stream.concat(
                        eachTopology(seed).stream(),
                        Stream.of(eachTopology(seed + 1).get(0)))
                .toList();
    }

    @Override
    public String toString() {
        return (flavor + "-" + topology).toLowerCase(Locale.ROOT);
    }
}
