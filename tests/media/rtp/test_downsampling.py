import av
import numpy as np

from sayline.media.rtp.downsampling import Downsampler


def test_packets_of_any_length_come_out_as_from_ffmpegs_resampler():
    noise = np.random.default_rng(0).normal(0, 5000, 9600).astype(np.int16)
    downsampler = Downsampler()
    ours = np.concatenate([downsampler.add(part) for part in np.split(noise, np.cumsum([960, 120, 2880, 480]))])
    frame = av.AudioFrame.from_ndarray(noise[None], "s16", "mono")
    frame.sample_rate = 48_000
    (theirs,) = av.AudioResampler("flt", "mono", 16_000).resample(frame)
    assert len(ours) == 3200 and ours.dtype == np.float32
    assert np.abs(ours[116:3016] - theirs.to_ndarray()[0, 100:3000]).max() < 0.002
