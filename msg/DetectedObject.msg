string name              # The detector's class.
float32 probability
float32[4] box_px        # Left, top, right, bottom.
float32[3] position_m    # In the optical frame; NaN without depth.
float32[] rgb_histogram  # 8 bins each of red, green and blue; each channel sums to 1.
float32[] hog            # 2 x 2 cells of 9 gradient directions, with unit length.
