# Packs the tree that assemble has staged. It uses no macro that Debian's rpm lacks.
%global _build_name_fmt %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm
%global _build_id_links none
%global _buildhost localhost
%global use_source_date_epoch_as_buildtime 1
%global clamp_mtime_to_source_date_epoch 1
%global __provides_exclude_from accel[.]so$
# SHA-256, without which a host in FIPS mode refuses the package.
%global _binary_filedigest_algorithm 8

Name: collectd-accel
Version: %{accel_version}
Release: 1
Summary: GPU and NPU statistics for collectd
License: MIT
Group: System/Monitoring
Packager: %{accel_maintainer}
# collectd does not check a plugin's ABI, so the package holds it to the releases that have ours.
Requires: collectd >= 5.8
Conflicts: collectd >= 5.13
# It has the names of AMD's cards.
Recommends: libdrm
Suggests: collectd-rrdtool
OrderWithRequires: policycoreutils selinux-policy-targeted systemd

%description
The accel plugin reads the GPUs and NPUs of many vendors: their load, memory,
power, energy, temperature and errors, and the processes, users and jobs that
use them. The values go wherever collectd already writes.

accel-top shows them in a terminal, and accel-probe shows what the plugin sees
now.

%post
if [ -d /etc/selinux/targeted/policy ]; then
    semodule -s targeted -X 200 -i /usr/share/selinux/packages/collectd-accel.cil ||
        echo "collectd-accel: its SELinux module is not loaded, so no device will be read." >&2
    restorecon -iR /run/collectd-accel* /dev/accel /dev/davinci* /dev/devmm_svm /dev/hisi_hdc || :
fi
# RHEL installs collectd disabled, and whoever adds this plugin wants it to run.
restart=try-restart
if [ "$1" = 1 ]; then
    systemctl --quiet enable collectd.service || :
    restart=restart
fi
if [ -d /run/systemd/system ]; then
    systemd-tmpfiles --create collectd-accel.conf || :
    systemctl $restart collectd.service || :
fi

%postun
if [ "$1" = 0 ]; then
    # Such copies are left if the link was replaced by a file, as sed -i does. collectd reads every
    # name here that does not start with a dot, and will not start while one loads a missing plugin.
    for file in /etc/collectd.d/accel.conf*; do
        [ ! -e "$file" ] || mv "$file" "/etc/collectd.d/.${file##*/}.removed"
    done
    if [ -d /run/systemd/system ]; then
        systemctl try-restart collectd.service || :
    fi
    if [ -d /etc/selinux/targeted/policy ]; then
        semodule -s targeted -X 200 -r collectd-accel >/dev/null 2>&1 || :
    fi
fi

%files
%defattr(-,root,root,-)
%config(noreplace) /etc/collectd-accel.conf
%config(noreplace) /etc/collectd.d/accel.conf
/usr/bin/accel-probe
/usr/bin/accel-top
/usr/lib/tmpfiles.d/collectd-accel.conf
/usr/lib64/collectd/accel.so
/usr/libexec/collectd-accel
/usr/share/selinux/packages/collectd-accel.cil
%doc /usr/share/doc/collectd-accel
%doc /usr/share/man/man?/*
%ghost %dir %attr(755,root,root) /run/collectd-accel

%changelog
* %{accel_date} %{accel_maintainer} - %{accel_version}-1
- CHANGELOG.md lists the changes.
